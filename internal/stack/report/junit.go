package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

type junitSuite struct {
	XMLName xml.Name
	Suites  []junitSuite `xml:"testsuite"`
	Cases   []struct {
		Class    string       `xml:"classname,attr"`
		Name     string       `xml:"name,attr"`
		Failures []junitFault `xml:"failure"`
		Errors   []junitFault `xml:"error"`
		Skipped  *junitFault  `xml:"skipped"`
	} `xml:"testcase"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit reads a JUnit XML report, and can serve as Format.ReadFile. Anything else is passed over.
func ReadJUnit(r *Recorder, runner string, file io.Reader) error {
	var top junitSuite
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	if decoder.Decode(&top) == nil && strings.HasPrefix(top.XMLName.Local, "testsuite") {
		r.AddRunner(runner)
		r.junit(top)
	}
	return nil
}

func (r *Recorder) junit(suite junitSuite) {
	for _, test := range suite.Cases {
		name := r.Clean(strings.TrimPrefix(test.Class+"."+test.Name, "."))
		switch faults := slices.Concat(test.Failures, test.Errors); {
		case len(faults) > 0:
			r.Add(name, Failed)
			r.ExplainFailure(name, cmp.Or(strings.TrimSpace(faults[0].Text), faults[0].Message))
		case test.Skipped != nil:
			r.Add(name, Skipped)
		default:
			r.Add(name, Passed)
		}
	}
	for _, inner := range suite.Suites {
		r.junit(inner)
	}
}
