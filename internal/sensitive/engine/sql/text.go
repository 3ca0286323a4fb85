package sql

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The functions here are those on text that the engines spell differently. None can fail on
// text of a bounded length, and all give NULL for NULL.

func (d Dialect) quoteName(name string) string {
	quote := `"`
	if d.Engine == Spark {
		quote = "`"
	}
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// quoteText writes a value that reads the same under any setting of PostgreSQL. Spark would
// take ${name} for a variable, even between quotes.
func (d Dialect) quoteText(text string) string {
	if d.Engine == Postgres {
		return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
	}
	quoted := []byte("'")
	for _, r := range text {
		if r < ' ' || strings.ContainsRune(`\'$`, r) {
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		} else {
			quoted = utf8.AppendRune(quoted, r)
		}
	}
	return string(append(quoted, '\''))
}

// Text casts a value to text that compares byte by byte.
func (b *Builder) Text(value Expr) Expr {
	return b.either(`CAST($1 AS TEXT) COLLATE "C"`, "CAST($1 AS STRING)", value)
}

// StoredText is Text, for a column of text or bytes, which may have a collation of its own.
func (b *Builder) StoredText(value Expr) Expr {
	if b.Engine == Spark {
		value = b.F("CAST($1 AS BINARY)", b.Text(value))
	}
	return b.Text(value)
}

// Lowered puts a caseless column in lower case, as its own comparisons do, up to a limit on its bytes.
func (b *Builder) Lowered(value Expr, limit int) Expr {
	text := b.either(`CAST($1 AS TEXT) COLLATE "default"`, "$1", value)
	return b.F("CASE WHEN octet_length($1) > $2 THEN $1 ELSE lower($1) END", text, limit)
}

// Bounded is text, unless the value that it comes from has over limit bytes. Then it is a stand-in
// that ends in the value's digest, and that is too long to equal any shorter text.
func (b *Builder) Bounded(value Expr, limit int, digest, text Expr) Expr {
	return b.Text(b.F("CASE WHEN octet_length($1) > $2 THEN repeat('x', $2) || $3 ELSE $4 END", value, limit, digest, text))
}

// Bytes spells bytes as \x and hexadecimal digits, up to a limit: neither engine can spell the
// longest. In Spark, where older files hold text that way, those that could be text stay as they are.
func (b *Builder) Bytes(value Expr, limit int) Expr {
	text := b.Text(value)
	if b.Engine == Spark {
		text = b.F("CASE WHEN is_valid_utf8($1) AND $2 THEN $1 ELSE $3 || $4 END", text, b.Matches(text, `[^\x00-\x1f]*`), `\x`, b.Hex(text))
	}
	return b.Bounded(value, limit, b.either("encode(sha256($1), 'hex')", "sha2($1, 256)", value), text)
}

// Digest spells the SHA-256 of text's bytes in hexadecimal.
func (b *Builder) Digest(text Expr) Expr {
	return b.Text(b.either("encode(sha256(convert_to($1, 'SQL_ASCII')), 'hex')", "sha2(CAST($1 AS BINARY), 256)", text))
}

// Decoded replaces bytes that are not UTF-8, which only Spark can hold, so that no function meets them.
func (b *Builder) Decoded(text Expr) Expr { return b.either("$1", "make_valid_utf8($1)", text) }

// Hex spells text's bytes in hexadecimal, which no encoding can refuse.
func (b *Builder) Hex(text Expr) Expr {
	return b.either("encode(convert_to($1, 'SQL_ASCII'), 'hex')", "lower(hex($1))", text)
}

// IsASCII reports whether text holds nothing else.
func (b *Builder) IsASCII(text Expr) Expr {
	if b.Bytewise {
		return b.Matches(text, `[\x01-\x7f]*`)
	}
	return b.F("octet_length($1) = length($1)", text)
}

// Composed returns text in Unicode's form NFC, if the engine knows it for Unicode.
func (b *Builder) Composed(text Expr) Expr {
	if b.Bytewise {
		return text
	}
	return b.F("CASE WHEN NOT $1 THEN $2 ELSE $3 END", b.IsASCII(text),
		b.either("normalize($1, NFC)", "try_reflect('com.ibm.icu.text.Normalizer', 'compose', $1, FALSE)", text), text)
}

// Trimmed removes any of some characters from both ends.
func (b *Builder) Trimmed(text Expr, characters string) Expr {
	if !b.Bytewise {
		return b.F("btrim($1, $2)", text, characters)
	}
	run := "(?:" + strings.Join(strings.Split(characters, ""), "|") + ")+"
	return b.Replaced(text, "^"+run+"|"+run+"$", "")
}

// Respelled replaces characters. No replacement may hold one that is replaced.
func (b *Builder) Respelled(text Expr, replacements map[rune]string) Expr {
	var from, to []rune
	for _, r := range slices.Sorted(maps.Keys(replacements)) {
		if image := []rune(replacements[r]); len(image) == 1 && !(b.Bytewise && max(r, image[0]) > unicode.MaxASCII) {
			from, to = append(from, r), append(to, image[0])
		} else {
			text = b.fill("replace($1, $2, $3)", []any{text, string(r), string(image)})
		}
	}
	return b.F("translate($1, $2, $3)", text, string(from), string(to))
}

// Patterns keep to what POSIX and Java read alike, and match in one way only.
func (b *Builder) whole(pattern string) string {
	if b.Engine == Spark {
		return `(?s)\A(?:` + pattern + `)\z`
	}
	return "^(?:" + pattern + ")$"
}

// Matches reports whether a regular expression matches the whole text.
func (b *Builder) Matches(text Expr, pattern string) Expr {
	return b.either("$1 ~ $2", "$1 RLIKE $2", text, b.whole(pattern))
}

// Groups joins, with bars, the numbered groups of a pattern that Matches. Group 0 is empty.
func (b *Builder) Groups(text Expr, pattern string, groups []int) Expr {
	parts, sign := make([]string, len(groups)), map[Engine]string{Postgres: `\`, Spark: "$"}[b.Engine]
	for i, group := range groups {
		if group > 0 {
			parts[i] = sign + strconv.Itoa(group)
		}
	}
	return b.F("regexp_replace($1, $2, $3)", text, b.whole(pattern), strings.Join(parts, "|"))
}

// Replaced replaces every match of a pattern with plain text.
func (b *Builder) Replaced(text Expr, pattern, plain string) Expr {
	return b.either("regexp_replace($1, $2, $3, 'g')", "regexp_replace($1, $2, $3)", text, pattern, plain)
}

// Lookup returns the number that text has in a map, or NULL.
func (b *Builder) Lookup(text Expr, numbers map[string]uint64) Expr {
	if b.Engine == Postgres {
		numbers = maps.Clone(numbers)
		maps.DeleteFunc(numbers, func(key string, _ uint64) bool { return strings.Contains(key, "\x00") }) // no cell can hold one
	}
	keys := slices.Sorted(maps.Keys(numbers))
	if len(keys) == 0 {
		return b.F("CAST(NULL AS BIGINT)")
	}
	if b.Engine == Postgres {
		object, _ := json.Marshal(numbers)
		// A database of bytes refuses the escapes that Go writes for these two.
		plain := strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029").Replace(string(object))
		return b.F("CAST(CAST($1 AS JSONB) ->> $2 AS BIGINT)", plain, text)
	}
	// Spark searches a map from end to end, so it gets many small ones, and a checksum picks one.
	const keysPerMap = 4
	entries := make([][]Expr, len(keys)/keysPerMap+1)
	for _, key := range keys {
		place := &entries[crc32.ChecksumIEEE([]byte(key))%uint32(len(entries))]
		*place = append(*place, b.expr(key), b.expr(int64(numbers[key])))
	}
	small := make([]Expr, len(entries))
	for i := range small {
		small[i] = b.F("map($1)", entries[i])
	}
	return b.F("try_element_at(get(array($1), CAST(crc32($2) % $3 AS INT)), $2)", small, text, len(small))
}
