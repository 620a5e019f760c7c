package generate

import (
	"path/filepath"
	"testing"

	"temper/test/rig"
)

func TestHooksSeeFilesGeneratedAndWritten(t *testing.T) {
	u := newUser(t, nil, file("Dockerfile", image))
	const note = `"echo $TEMPER_HOOK_TYPE $TEMPER_STATUS >>$HOME/hooked; test ! -e $HOME/refuse"`
	u.Write(rig.Files{
		filepath.Join(u.Env["TEMPER_HOME"], "config.toml"): "[hooks]\npre_run = " +
			note + "\non_iteration = " + note + "\npost_run = " + note,
	})
	u.says(3, []string{"generate", "create a Dockerfile"})
	u.Sh("touch $HOME/refuse")
	u.says(1, []string{"apply", "--yes"}, "pre_run hook failed")
	u.Sh("test ! -e Dockerfile; rm $HOME/refuse")
	u.says(0, []string{"apply", "--yes"})
	const want = "pre_run starting\non_iteration running\npost_run awaiting_approval\npre_run starting\n" +
		"post_run error\npre_run starting\npost_run completed"
	if got := u.Sh("test -e Dockerfile; cat $HOME/hooked"); got != want {
		t.Errorf("the hooks saw:\n%s", got)
	}
}
