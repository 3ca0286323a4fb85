// Package browser tests the report in Chromium. It is a module of its own, so that users of
// Moraine do not depend on the driver.
package browser

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/moraine/moraine"
)

const hostile = `</h3><script>document.title='broken'</script><img src=x>`

// hostileTable has markup in a name and a value, a very long name, and one pair whose relation depends on a lag.
func hostileTable(t *testing.T) (*moraine.Schema, func(lag int) moraine.Source) {
	long := strings.Repeat("wide", 40)
	schema, err := moraine.ParseSchema(fmt.Appendf(nil, `columns: [{name: lat, type: number, min: -90, max: 90}, {name: lon, type: number, min: -180, max: 180},
  {name: %q, type: category, values: [%[1]q, "=1+1"], nullable: true}, {name: %s, type: date, min: 2020-01-01, max: 2020-12-31}]`, hostile, long))
	if err != nil {
		t.Fatal(err)
	}
	return schema, func(lag int) moraine.Source {
		var rows [][]string
		for i := range 600 {
			rows = append(rows, []string{fmt.Sprint(40 + math.Sin(float64(i))), fmt.Sprint(9 + math.Cos(float64(i))),
				[]string{hostile, "=1+1", ""}[i%3], fmt.Sprintf("2020-0%d-01", 1+(i+lag)%3)})
		}
		return moraine.FromRows(schema.Columns(), rows)
	}
}

func hostileEvaluation(t *testing.T) *moraine.Evaluation {
	schema, table := hostileTable(t)
	evaluation, err := moraine.Evaluate(t.Context(), table(0), table(1), moraine.EvaluateOptions{Schema: schema})
	if err != nil {
		t.Fatal(err)
	}
	return evaluation
}

func TestTheReportEscapesText(t *testing.T) {
	var page strings.Builder
	if err := hostileEvaluation(t).WriteHTML(moraine.ToWriter(&page)); err != nil {
		t.Fatal(err)
	}
	for _, forbidden := range []string{"<script", "<img src=x", "http:", "https:", "ZgotmplZ", "NaN"} {
		if strings.Contains(page.String(), forbidden) {
			t.Errorf("the page holds %q", forbidden)
		}
	}
}

func TestTheReportInABrowser(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := hostileEvaluation(t).WriteHTML(moraine.ToFile(path)); err != nil {
		t.Fatal(err)
	}
	checkPage(t, path, `
				"is marked private": document.title.startsWith("Not for publication"),
				"shows every picture": all("img").length == 12 && all("img").every(i => i.naturalWidth > 0 && i.width > 100),
				"has a map": all(".geography img").length == 2,
				"has each column": all(".columns .card").length == 4,
				"shows markup as text": all(".bars span").some(e => e.textContent.includes("<script>")),
				"has the worst pair first": /script.*widewide/.test(document.querySelector(".pairs h3").textContent),
	`)
}

func TestTheRecipientsPageInABrowser(t *testing.T) {
	schema, table := hostileTable(t)
	release, err := moraine.Fit(t.Context(), table(0), moraine.Options{Schema: schema, Epsilon: "5", Method: moraine.Marginals})
	path := filepath.Join(t.TempDir(), "page.html")
	if err == nil {
		err = release.WriteHTML(t.Context(), moraine.ToFile(path), moraine.PageOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	checkPage(t, path, `
		"has each column": all(".card").length == 4,
		"has error bars": all(".track i").some(e => e.offsetWidth > 2),
		"shows markup as text": all("script, img").length == 0 && all(".bars span").some(e => e.textContent.includes("<script>")),
		"has every link's target": all("a").every(a => document.querySelector(a.hash)),
	`)
}

// checkPage takes claims about a page, as the entries of a JavaScript object.
func checkPage(t *testing.T, path, claims string) {
	browser, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("install Chromium, as chromium on the PATH, to run this")
	}
	flags := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, flags...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()

	// 680 pixels is the printable width of a sheet of A4.
	for _, width := range []int64{320, 680, 1280} {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 700), chromedp.Navigate("file://"+path)); err != nil {
			t.Fatal(err)
		}
		failed, err := chromedp.Run(ctx, chromedp.Evaluate[[]string](`(() => {
			const all = selector => [...document.querySelectorAll(selector)];
			return Object.entries({
				"has its heading on its first screen": document.querySelector("h1").getBoundingClientRect().bottom < innerHeight,
				"needs no sideways scrolling": document.documentElement.scrollWidth <= innerWidth,
				"has no text under 12 pixels": all("body *").every(e => parseFloat(getComputedStyle(e).fontSize) >= 12),
				"loads nothing": performance.getEntriesByType("resource").length == 0,
			`+claims+`}).filter(([, held]) => !held).map(([claim]) => claim);
		})()`))
		if err != nil || len(failed) > 0 {
			t.Errorf("at a width of %d, it is not true that the page %q: %v", width, failed, err)
		}
	}
}
