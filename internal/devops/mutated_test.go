package devops

import (
	"testing"

	"temper/test/mutate"
)

func TestMutatedReplies(t *testing.T) {
	const file = "services:\r\n  web:\r\n    image: nginx\r\n"
	replies := append(mutate.Literals(t, "text_test.go", "\n"),
		"FILE: compose.yaml\n<<<<<<< SEARCH\n    image: nginx\n=======\n    image: caddy\n>>>>>>> REPLACE\n",
		"### FILE: `a.yaml`\n```yaml\nservices:\n  web:\n    image: caddy\n```\n```sh\nls\n```",
		`{"files":{"a.yaml":"services: {}"}}`)
	mutate.Run(t, replies, func(reply string) {
		proposals, _ := parseReply(reply, "compose.yaml")
		for _, p := range proposals {
			for _, original := range []string{"", file, reply} {
				if text, err := p.applyTo(plain(original)); err == nil {
					restoreEncoding(original, text)
				}
			}
		}
	})
}
