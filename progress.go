package moraine

import "github.com/moraine/moraine/internal/message"

// Progress is how far one Stage of the work has come. Done counts up to Total, in a unit of the
// stage's own. Total is zero if it is not known.
type Progress = message.Progress

// A Stage is a part of the work.
type Stage = message.Stage

// The stages. A release is read, fitted and written; an evaluation reads and compares.
const (
	Reading   = message.Reading
	Fitting   = message.Fitting
	Writing   = message.Writing
	Comparing = message.Comparing
	// Replicating counts the replicates that are done, or the trials of a preview.
	Replicating = message.Replicating
)
