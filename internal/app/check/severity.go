package check

// SeverityRank ranks the severities of review and of check, from 0 up to 4 for critical.
func SeverityRank(severity string) int {
	return map[string]int{"low": 1, "medium": 2, "warning": 2, "high": 3, "error": 3, "critical": 4}[severity]
}

// IsSevere reports whether a severity is high or critical.
func IsSevere(severity string) bool { return SeverityRank(severity) >= SeverityRank("high") }
