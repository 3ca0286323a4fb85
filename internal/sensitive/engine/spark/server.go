package spark

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

const (
	// oldestVersion is the first whose Connect protocol has checkpoints.
	oldestVersion = 4
	// greetingTimeout leaves a server that has just started the time to load its classes.
	greetingTimeout = 2 * time.Minute
)

// settings make a statement mean the same on every server.
var settings = map[string]string{
	"spark.sql.session.timeZone":              "UTC",
	"spark.sql.ansi.enabled":                  "false", // its errors quote cells, in the logs too
	"spark.sql.orderByOrdinal":                "true",
	"spark.sql.groupByOrdinal":                "true",
	"spark.sql.variable.substitute":           "false",
	"spark.sql.parser.escapedStringLiterals":  "false",
	"spark.sql.parser.quotedRegexColumnNames": "false",

	"spark.sql.files.ignoreMissingFiles":         "false",
	"spark.sql.files.ignoreCorruptFiles":         "false",
	"spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
	"spark.sql.parquet.int96RebaseModeInRead":    "CORRECTED",
	// Otherwise the columns are those of one arbitrary file.
	"spark.sql.parquet.mergeSchema": "true",
	// Otherwise one row, in a folder zip=none, would decide whether zip=007 means 7.
	"spark.sql.sources.partitionColumnTypeInference.enabled": "false",

	// Statements nest about a hundred projections.
	"spark.sql.constraintPropagation.enabled": "false",
	"spark.sql.analyzer.maxIterations":        "1000",
	"spark.sql.optimizer.maxIterations":       "1000",
	// Java would interpret a longer method, which is several times as slow as splitting it.
	"spark.sql.codegen.hugeMethodLimit": "8000",

	"spark.sql.execution.arrow.useLargeVarTypes": "false",
}

// prepare checks that the server will do, and applies the settings.
func (s *session) prepare(ctx context.Context) error {
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	response, err := s.call(greeting, "AnalyzePlan", fields{"spark_version": fields{}})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return connectionFailure(err)
	}
	if err := checkVersion(response.at("spark_version", "version").String()); err != nil {
		return err
	}
	if err := s.configure(ctx, settings); err != nil {
		return s.quoted(ctx, err)
	}
	return s.checkNormalizer(ctx)
}

func checkVersion(version string) error {
	digits, _, _ := strings.Cut(version, ".")
	if major, _ := strconv.Atoi(digits); major < oldestVersion {
		return message.WithRemedy(fmt.Errorf("the server is Spark %s, and Moraine needs %d.0 or later", version, oldestVersion),
			"An older one cannot promise every pass the same rows.")
	}
	return nil
}

// checkNormalizer makes sure that text can be put in NFC. Where it cannot, try_reflect may
// give NULL, and cells would be miscounted in silence.
func (s *session) checkNormalizer(ctx context.Context) error {
	const probe = `SELECT coalesce(hex(try_reflect('com.ibm.icu.text.Normalizer', 'compose', 'e\u0301\uFB01', false)), '')`
	var got string
	err := s.Texts(ctx, sql.Statement{Text: probe}, func(text string) { got = text })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && got != fmt.Sprintf("%X", "\u00E9\uFB01") {
		err = errors.New("the result is wrong")
	}
	if err != nil {
		return message.WithRemedy(fmt.Errorf("cannot normalize Unicode on this Spark: %w", err),
			"Moraine calls com.ibm.icu.text.Normalizer, which ships with Spark, through try_reflect. The server must allow that.")
	}
	return nil
}
