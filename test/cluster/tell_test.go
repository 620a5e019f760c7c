//go:build tools

package cluster

import "testing"

func TestAWorkersTaskIsGuidedAndAnswered(t *testing.T) {
	c := newCluster(t)
	m := c.join().work()
	const agent = `case "$prompt" in
		*"in blue"*) touch blue ;;
		*"paint it"*) printf 'which colour?\n<promise>BLOCKED</promise>\n'; exit ;;
		*) touch first ~/holding; until [ -e ~/go ]; do sleep 0.05; done ;;
	esac`
	r, _ := c.Receipt(append([]string{"run", "add a file"}, queued(agent, "test -e first", "--detach")...)...)
	m.worker.Until("the agent works", func() bool { return m.has("holding") })
	c.Holds(c.Temper("tell", r.TaskID, "paint it").Stdout, "next iteration")
	m.Sh("touch ~/go")
	c.Holds(c.Temper("logs", "-f", r.TaskID).Stdout, "blocked: which colour?")
	c.Holds(c.Temper("tell", r.TaskID, "in blue").Stdout, "completed and verified", "blue, first")
}
