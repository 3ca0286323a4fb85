//go:build !linux

package safefile

import "os"

func startSaving(*os.File, int64, int64) {}
