// Package must ends a measurement at its first error. It panics, so that deferred calls
// still remove the scratch files, which take gigabytes.
package must

// Do stops at an error.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns a result, or stops at its error.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
