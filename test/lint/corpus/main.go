// Corpus scores the built-in linters on a folder of FORMAT/valid|invalid/CASE folders.
// Run it with make corpus CORPUS=….
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"temper/internal/lint"
)

// A tally counts the cases that were judged as they are labelled.
type tally struct{ right, all int }

func (t tally) String() string {
	if t.all == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", t.right, t.all, 100*float64(t.right)/float64(t.all))
}

func (t tally) reaches(percent int) bool { return 100*t.right >= percent*t.all }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: make corpus CORPUS=FOLDER")
	}
	program, corpus := os.Args[1], os.Args[2]
	cases, _ := filepath.Glob(filepath.Join(corpus, "*", "*valid", "*"))
	if len(cases) == 0 {
		log.Fatal(corpus, " holds no FORMAT/valid/CASE or FORMAT/invalid/CASE")
	}
	tallies := map[[2]string]tally{}
	var formats []string
	for _, dir := range cases {
		label, format := filepath.Base(filepath.Dir(dir)), filepath.Base(filepath.Dir(filepath.Dir(dir)))
		miss := judge(program, dir, label == "valid")
		if miss != "" {
			log.Printf("%s/%s/%s: %s", format, label, filepath.Base(dir), miss)
		}
		for _, row := range []string{format, "all"} {
			t := tallies[[2]string{row, label}]
			t.all++
			if miss == "" {
				t.right++
			}
			tallies[[2]string{row, label}] = t
		}
		formats = append(formats, format)
	}
	fmt.Println("| Format | Valid, with no error | Invalid, with an error |\n|---|---|---|")
	met := tallies[[2]string{"all", "valid"}].reaches(99) && tallies[[2]string{"all", "invalid"}].reaches(85)
	for _, format := range append(slices.Compact(formats), "all") {
		valid, invalid := tallies[[2]string{format, "valid"}], tallies[[2]string{format, "invalid"}]
		fmt.Printf("| %s | %s | %s |\n", format, valid, invalid)
		met = met && valid.reaches(70) && invalid.reaches(70)
	}
	if !met {
		log.Fatal("missed: the goal is 99% of valid cases, 85% of invalid ones, and 70% in each format")
	}
}

// judge says how Temper misjudges a case, or returns "". A case that it does not recognise is misjudged.
func judge(program, dir string, valid bool) string {
	out, err := exec.Command(program, "lint", "--no-tools", "--format", "json", dir).Output()
	var report lint.Report
	if decodeErr := json.Unmarshal(out, &report); decodeErr != nil {
		log.Fatal(dir, ": ", errors.Join(err, decodeErr))
	}
	switch found := report.Errors(); {
	case len(report.Files) == 0:
		return "not recognised"
	case valid && len(found) > 0:
		return fmt.Sprintf("line %d: %s", found[0].Line, found[0].Message)
	case !valid && len(found) == 0:
		return "no error"
	default:
		return ""
	}
}
