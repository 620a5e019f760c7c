package task

import (
	"fmt"
	"slices"
	"strings"
)

// A Fault is one that the judge planted in a change, to see whether the tests notice.
type Fault struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Change string `json:"change"`
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Change) }

// Mutants counts the faults that were planted. Those that did not build are in no count.
type Mutants struct {
	Tried  int `json:"tried"`
	Caught int `json:"caught"`
	// Untried are those for which the time did not last.
	Untried   int     `json:"untried,omitempty"`
	Survivors []Fault `json:"survivors,omitempty"`
}

func (m Mutants) String() string {
	words := fmt.Sprintf("the tests caught %d of %s", m.Caught, Count(m.Tried, "planted fault"))
	if m.Untried > 0 {
		words += fmt.Sprintf("; %d more were not tried", m.Untried)
	}
	return words
}

// An Unchecked is a changed file that no check would have rejected.
type Unchecked struct {
	File string `json:"file"`
	// Needs says what would check it.
	Needs string `json:"needs"`
	// Config is true for a config file, whose need an agent cannot meet. Install names a program that would meet it.
	Config  bool   `json:"config,omitempty"`
	Install string `json:"install,omitempty"`
}

// UncheckedWords is the reason why work with such files is not verified.
func UncheckedWords(files []Unchecked) string {
	names := make([]string, len(files))
	for i, unchecked := range files {
		names[i] = unchecked.File
	}
	if files[0].Config {
		return "nothing could check all of " + Some(names, 3) + "; that needs " + files[0].Needs
	}
	return "no check loads " + Some(names, 3)
}

// A Rename pairs the old and the new name of a function, a test or a file.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// A Scrutiny is what the judge has learnt of a change whose checks pass.
type Scrutiny struct {
	Unchecked []Unchecked `json:"unchecked,omitempty"`
	Mutants   *Mutants    `json:"mutants,omitempty"`
	// Doubts are the reasons why the work has no proof, although something fails without it.
	Doubts  []string `json:"doubts,omitempty"`
	Renamed []Rename `json:"renamed,omitempty"`
	// Warnings say why a config file will now not work, or is unsafe, unless something outside the project helps.
	Warnings []string `json:"warnings,omitempty"`
}

// Reservation says why work whose checks pass is not verified, or is empty.
func (s Scrutiny) Reservation() string {
	if len(s.Warnings) > 0 {
		return Headline(s.Warnings[0], 300)
	} else if len(s.Unchecked) > 0 {
		return UncheckedWords(s.Unchecked)
	}
	return ""
}

// Reservations returns all that Reservation gives the first of, for a person who is to approve the work.
func (s Scrutiny) Reservations() []string {
	all := slices.Clone(s.Warnings)
	for _, file := range s.Unchecked {
		all = append(all, UncheckedWords([]Unchecked{file}))
	}
	return all
}

// Installable returns the programs that would check what is unchecked.
func (s Scrutiny) Installable() (programs []string) {
	for _, file := range s.Unchecked {
		if file.Install != "" {
			programs = Union(programs, []string{file.Install})
		}
	}
	return programs
}

// Remarks puts it in sentences for a receipt.
func (s Scrutiny) Remarks() (notes []string) {
	if len(s.Warnings) > 1 {
		notes = append(notes, s.Warnings[1:min(len(s.Warnings), 10)]...)
	}
	if programs := s.Installable(); len(programs) > 0 {
		notes = append(notes, "to have the rest checked, install "+strings.Join(programs, " and "))
	}
	for _, doubt := range s.Doubts {
		notes = append(notes, "no proof: "+doubt)
	}
	if s.Mutants != nil && len(s.Mutants.Survivors) > 0 {
		notes = append(notes, "no test notices "+Some(s.Mutants.survivors(), 3))
	}
	var renamed []string
	for _, r := range s.Renamed {
		renamed = append(renamed, r.From+" to "+r.To)
	}
	if len(renamed) > 0 {
		notes = append(notes, "renamed "+Some(renamed, 5))
	}
	return notes
}

func (m Mutants) survivors() []string {
	all := make([]string, len(m.Survivors))
	for i, fault := range m.Survivors {
		all[i] = fault.String()
	}
	return all
}

// Advice returns what the agent should hear once, or "".
func (s Scrutiny) Advice() string {
	var parts, unchecked []string
	list := func(heading string, items []string) {
		if len(items) > 0 {
			parts = append(parts, heading+"\n"+Bullets(items))
		}
	}
	for _, file := range s.Unchecked {
		if !file.Config {
			unchecked = append(unchecked, file.File+" needs "+file.Needs)
		}
	}
	list("These will not work as they are, or are unsafe. Mend them, unless they are meant to be so:", s.Warnings)
	list("No check would notice if these files were broken:", unchecked)
	list("The change may be a shortcut:", s.Doubts)
	if s.Mutants != nil {
		list("The tests for your change still pass with each of these faults planted in it:", s.Mutants.survivors())
	}
	return strings.Join(parts, "\n\n")
}

// Bullets lists the first items, one on each line.
func Bullets(items []string) string {
	const most = 10
	var lines []string
	for _, item := range items[:min(len(items), most)] {
		lines = append(lines, "- "+Clip(item, 400))
	}
	if len(items) > most {
		lines = append(lines, fmt.Sprintf("- and %d more", len(items)-most))
	}
	return strings.Join(lines, "\n")
}
