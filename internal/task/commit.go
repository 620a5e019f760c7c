package task

import "strings"

// ParseCommit takes the commit message out of an agent's final message. It is "" where there is none.
func ParseCommit(message string) (rest, commit string) {
	const opening, closing, longest = "<commit>", "</commit>", 4000
	before, after, closed := "", "", false
	if at := strings.LastIndex("\n"+message, "\n"+opening); at >= 0 {
		before = message[:at]
		commit, after, closed = strings.Cut(message[at+len(opening):], closing)
	}
	if !closed {
		return message, ""
	}
	subject, body, _ := strings.Cut(strings.TrimSpace(Printable(strings.ReplaceAll(commit, "\r\n", "\n"))), "\n")
	commit = Headline(subject, 100) + "\n\n" + Clip(strings.Trim(body, "\n"), longest)
	return strings.TrimSpace(strings.TrimSpace(before) + after), strings.TrimSpace(commit)
}
