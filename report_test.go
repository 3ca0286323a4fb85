package moraine

import (
	"strings"
	"testing"
)

// internal/testkit/browser looks at the page in a browser.
func TestTheReportShowsMarkupAsText(t *testing.T) {
	const markup = "<script>alert(1)</script>"
	table := FromRows([]string{markup}, [][]string{{markup}})
	evaluation, err := Evaluate(t.Context(), table, table, EvaluateOptions{Schema: mustSchema(t, "{name: '"+markup+"', type: category, values: ['"+markup+"']}")})
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := evaluation.WriteHTML(ToWriter(&page)); err != nil || strings.Contains(page.String(), "<script") || !strings.Contains(page.String(), "&lt;script&gt;") {
		t.Errorf("%v, in the page %s", err, &page)
	}
}
