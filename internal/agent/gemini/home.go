package gemini

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/agent"
	"temper/internal/agent/skills"
	"temper/internal/llm"
	"temper/internal/sandbox"
	"temper/internal/task"
)

// thinking returns the part of the settings that gives the conversation's model the task's effort, if it has one.
func (a *Agent) thinking() string {
	effort := a.Spec.Effort.Among([]task.Effort{task.EffortLow, task.EffortMedium, task.EffortHigh})
	if effort == "" {
		return ""
	}
	config := fmt.Sprintf(`"thinkingLevel": %q`, strings.ToUpper(string(effort)))
	if strings.Contains(a.Spec.Model, "gemini-2.") {
		config = fmt.Sprint(`"thinkingBudget": `, llm.ThinkingBudget(effort))
	}
	return `"modelConfigs": {"customOverrides": [{"match": {"isChatModel": true},
		"modelConfig": {"generateContentConfig": {"thinkingConfig": {` + config + `}}}}]},`
}

// settings take the effort and the way of signing in. With folder trust on, an untrusted project could not be worked
// on at all.
const settings = `{%s
	"security": {"auth": {"selectedType": %q}, "folderTrust": {"enabled": false}},
	"advanced": {"ignoreLocalEnv": true},
	"general": {"maxAttempts": 3, "enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false}
}
`

// loginFiles are where Gemini CLI keeps a login.
func loginFiles() []string {
	return []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json"}
}

// prepareHome returns the home folder to run in, which keeps the conversations. Tasks without a sandbox share it,
// if their settings are the same.
func (a *Agent) prepareHome(box *sandbox.Box) (string, error) {
	shared, thinking := append(loginFiles(), "GEMINI.md"), a.thinking()
	if box != nil {
		links := map[string]string{}
		for _, name := range shared {
			links[".gemini/"+name] = filepath.Join(a.userDir, name)
		}
		files := map[string]string{".gemini/settings.json": fmt.Sprintf(settings, thinking, a.method)}
		if err := agent.WriteInto(box.Own(), files, links); err != nil {
			return "", err
		}
		return box.Own(), skills.Put(box.Own(), ".gemini/skills", a.skills...)
	}
	home := filepath.Join(a.State, a.method)
	if thinking != "" {
		home += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(thinking)))
	}
	dir := filepath.Join(home, ".gemini")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	err := renameio.WriteFile(filepath.Join(dir, "settings.json"),
		fmt.Appendf(nil, settings, thinking, a.method), 0o600)
	for _, name := range shared {
		err = errors.Join(err, renameio.Symlink(filepath.Join(a.userDir, name), filepath.Join(dir, name)))
	}
	return home, err
}
