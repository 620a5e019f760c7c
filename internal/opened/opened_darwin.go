package opened

// A Watch is always nil on macOS, which tells only privileged programs what others open.
type Watch struct{}

// Start returns nil.
func Start(string, []string) *Watch { return nil }

// Stop returns nil, for not known.
func (*Watch) Stop() []string { return nil }
