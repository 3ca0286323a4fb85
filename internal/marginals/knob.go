package marginals

import (
	"os"
	"strconv"
)

func knob(name string, value float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return value
}
