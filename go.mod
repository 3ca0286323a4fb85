module github.com/moraine/moraine

go 1.26.0

require (
	go.yaml.in/yaml/v4 v4.0.0
	golang.org/x/text v0.44.0
	pgregory.net/rapid v1.3.0
)
