// Package huge allocates long slices on huge pages, where the system gives those only on
// request. Filling them takes far fewer page faults, and scattered reads fewer address look-ups.
package huge

// Make is make([]T, length).
func Make[T any](length int) []T {
	slice := make([]T, length)
	advise(slice)
	return slice
}
