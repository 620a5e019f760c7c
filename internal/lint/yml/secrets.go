package yml

import (
	"strings"

	"temper/internal/lint"
)

// markSecrets keeps a mapping's secrets out of messages: a Kubernetes Secret's values, and those of
// keys and variables such as password.
func markSecrets(f *lint.File, n *Node) {
	hide := func(value *Node) {
		if value.IsScalar() {
			f.MarkSecret(value.Line, value.Value)
		}
	}
	isSecret := n.Text("kind") == "Secret"
	for _, pair := range n.Pairs {
		switch {
		case isSecret && strings.HasSuffix(strings.ToLower(pair.Key), "data") && pair.Key != "metadata":
			pair.Value.Walk(hide)
		case pair.Value.IsScalar() &&
			(lint.IsSecretKey(pair.Key) || pair.Key == "value" && lint.IsSecretKey(n.Text("name"))):
			hide(pair.Value)
		}
	}
}
