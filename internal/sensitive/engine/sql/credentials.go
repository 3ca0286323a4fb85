package sql

import "regexp"

var credentials = regexp.MustCompile(`://\S*@`)

// WithoutCredentials removes those of any path in a text, such as s3a://key:secret@bucket.
func WithoutCredentials(text string) string { return credentials.ReplaceAllString(text, "://") }
