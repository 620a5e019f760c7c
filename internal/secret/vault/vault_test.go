package vault_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"temper/internal/secret/vault"
)

func TestASecretIsInTheFileOnlyWithoutAKeychain(t *testing.T) {
	for _, broken := range []error{nil, errors.New("locked")} {
		keyring.MockInitWithError(broken)
		v := vault.Vault{File: filepath.Join(t.TempDir(), "secrets.json"), Keychain: true}
		if _, err := v.Set("KEY", "hunter2"); err != nil {
			t.Fatal(err)
		}
		entries, _ := v.Entries()
		text, _ := os.ReadFile(v.File)
		if value, err := v.Value("KEY", entries["KEY"]); err != nil ||
			value != "hunter2" || strings.Contains(string(text), "hunter2") != (broken != nil) {
			t.Errorf("with the keychain failing %v: %q, %v, and the file has %s", broken, value, err, text)
		}
		err := v.Delete("KEY")
		left, _ := v.Entries()
		if _, gone := v.Value("KEY", vault.Entry{InKeychain: true}); err != nil || len(left) > 0 || gone == nil {
			t.Errorf("deleting: %v, leaving %v", err, left)
		}
	}
}
