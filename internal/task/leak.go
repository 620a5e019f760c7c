package task

// A Leak is a secret that a change brings in. It has nothing of the value.
type Leak struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// What says which secret it is, or of which kind.
	What string `json:"what"`
}

func (l Leak) String() string { return Position(l.File, l.Line) + " holds " + l.What }

// LeakWords names the first few leaks, in one line.
func LeakWords(leaks []Leak) string {
	var all []string
	for _, leak := range leaks {
		all = append(all, leak.String())
	}
	return Some(all, 3)
}
