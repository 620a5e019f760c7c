package price

// AnthropicUsage is the "usage" object of Anthropic's Messages API, which Claude Code passes on as it is.
// In a stream, each figure is a running total, and only the first event says how long the cache's writes are kept.
type AnthropicUsage struct {
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
	CacheRead int64 `json:"cache_read_input_tokens"`
	// CacheWrite includes those that are kept for an hour.
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Writes     struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// Update takes in what a later event of the same response says.
func (u *AnthropicUsage) Update(later AnthropicUsage) {
	u.Input = max(u.Input, later.Input)
	u.Output = max(u.Output, later.Output)
	u.CacheRead = max(u.CacheRead, later.CacheRead)
	u.CacheWrite = max(u.CacheWrite, later.CacheWrite)
	u.Writes.Hour = max(u.Writes.Hour, later.Writes.Hour)
}

// Tokens returns the counts, each under the one rate at which it is billed.
func (u AnthropicUsage) Tokens() Tokens {
	return Tokens{
		Input: u.Input, Output: u.Output, CacheRead: u.CacheRead,
		CacheWrite: u.CacheWrite - u.Writes.Hour, CacheWrite1h: u.Writes.Hour,
	}
}

// EstimateTokens stands in for a count that a service has not given.
func EstimateTokens(bytes int) int64 {
	const bytesPerToken = 4
	return int64(bytes / bytesPerToken)
}
