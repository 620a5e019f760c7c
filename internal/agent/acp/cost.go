package acp

import (
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"temper/internal/agent"
)

// A cost is what the agent says that its conversation has cost so far. It is kept between turns, beside that.
type cost struct {
	dir string
	usd float64
}

const costFile = "temper-cost"

// recall reads where an earlier turn has left off. Without that, all that the agent reports counts.
func (c *cost) recall() {
	file, err := agent.OpenUntrusted(c.dir, costFile)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := fmt.Fscan(io.LimitReader(file, 100), &c.usd); err != nil || !(c.usd > 0) {
		c.usd = 0
	}
}

// advance takes a new total, and returns what has been added. A lower total means that the agent counts anew.
func (c *cost) advance(total sdk.Cost) (more float64) {
	if total.Currency != "USD" || total.Amount < 0 {
		return 0
	}
	if total.Amount < c.usd {
		c.usd = 0
	}
	more, c.usd = total.Amount-c.usd, total.Amount
	_ = agent.WriteInto(c.dir, map[string]string{costFile: fmt.Sprint(c.usd)}, nil) // Else it is counted twice.
	return more
}
