package emd_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/moraine/moraine/emd"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Places: how far people are from the town hall, on average.
func Example_places() {
	town := check(emd.Globe(emd.At(48.7, 2.2), emd.At(49, 2.5)))
	people := slices.Repeat([][]emd.Item{{emd.At(48.85, 2.35), emd.At(48.886, 2.35)}}, 5000)

	result := check(emd.Release(context.Background(), people, emd.Options{
		Space: town, Statistic: emd.Mean, Query: emd.DistanceTo(emd.At(48.85, 2.35)),
		Epsilon: "1", Radius: "500m",
		MaxEpsilon: "50", // a move across the whole town is hardly hidden, and we accept that
	}))
	fmt.Printf("%.1f km\n", result.Mean[0]/1000)
	fmt.Printf("worst-case ε: %.4s\n", result.Guarantee.WorstEpsilon)
	// Output:
	// 2.0 km
	// worst-case ε: 40.0
}

// Words: the mean embedding of what people write.
func Example_words() {
	vectors := "tea 0.9 0.1\ncoffee 0.7 0.3\nrain -0.4 0.8\n"
	vocabulary := check(emd.ReadEmbeddings(strings.NewReader(vectors), emd.EmbeddingOptions{}))
	people := slices.Repeat([][]emd.Item{{emd.Value("tea"), emd.Value("coffee")}}, 5000)

	result := check(emd.Release(context.Background(), people, emd.Options{Space: vocabulary, Statistic: emd.Mean, Epsilon: "1", Radius: "0.3"}))
	fmt.Printf("%.1f\n", result.Mean)
	// Output: [0.8 0.2]
}

// Contacts: which desks people call. The distances come from the public list of teams,
// never from the private graph of calls.
func Example_contacts() {
	desks := check(emd.Clusters([][]string{{"payroll", "hiring"}, {"network", "laptops"}}, 0.25))
	people := slices.Repeat([][]emd.Item{{emd.Value("laptops")}, {emd.Value("payroll"), emd.Value("laptops")}}, 10_000)

	result := check(emd.Release(context.Background(), people, emd.Options{Space: desks, Statistic: emd.Frequency, Epsilon: "1", Radius: "0.25"}))
	for _, share := range result.Shares {
		fmt.Printf("%s %.2f\n", share.Value, share.Share)
	}
	// Output:
	// payroll 0.25
	// hiring 0.00
	// network 0.00
	// laptops 0.75
}

// The local model: nobody but the device sees a person's items.
func ExamplePlan() {
	// The collector publishes a plan.
	town := check(emd.Globe(emd.At(48.7, 2.2), emd.At(49, 2.5)))
	plan := check(emd.NewPlan(emd.Options{Space: town, Statistic: emd.Mean, Epsilon: "1", Radius: "500m"}, 1000))
	published := string(check(plan.MarshalJSON()))

	// Each device checks it against its own limit, and reports.
	received := check(emd.ReadPlan(strings.NewReader(published)))
	device := check(received.Accept(emd.Limit{WorstEpsilon: "100", Epsilon: "1", Radius: "500m"}))
	aggregator := check(plan.NewAggregator(emd.AggregatorOptions{}))
	for range 1000 {
		report := check(device.Randomize([]emd.Item{emd.At(48.79, 2.3), emd.At(48.81, 2.3)}))
		aggregator.Add(report) // a bad report is counted and skipped
	}

	result := check(aggregator.Result(context.Background()))
	fmt.Printf("%d people, around %.1f\n", result.People, result.Mean)
	// Output: 1000 people, around [48.8 2.3]
}
