package admin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"temper/internal/app/scope"
	"temper/internal/backup"
	"temper/internal/config"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/version"
)

// A Backup is an archive that was written or restored.
type Backup struct {
	File    string    `json:"file"`
	Created time.Time `json:"created"`
	// Rows has the number of rows in each table, and Files that of the files beside the database.
	Rows  map[string]int64 `json:"rows"`
	Files int              `json:"files"`
	// SetAside is the folder to which a restore moved the store that was there, and Kept has the
	// files that it did not replace.
	SetAside string   `json:"set_aside,omitempty"`
	Kept     []string `json:"kept,omitempty"`
}

func backupOf(file string, m backup.Manifest) Backup {
	b := Backup{File: file, Created: m.Created, Rows: map[string]int64{}, Files: m.Files}
	for _, table := range m.Tables {
		b.Rows[table.Name] = table.Rows
	}
	return b
}

func backupFolders(paths config.Paths) backup.Folders {
	return backup.Folders{State: paths.State, Config: paths.Config}
}

// WriteBackup writes the store as it is at one moment, with the user's settings and secrets, to a new file.
// By default that is in the state folder, where no commit takes it along by mistake.
func WriteBackup(ctx context.Context, u *scope.User, file string) (Backup, error) {
	name := "temper-backup-" + time.Now().Format("20060102-150405") + ".zip"
	file = cmp.Or(file, u.Paths.State)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, name)
	} else if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return Backup{}, task.Invalid("there is no folder "+filepath.Dir(file), "make it first")
	}
	// Looking for the projects moves any snapshots that are still in their repositories to where a
	// backup takes them from.
	if _, _, err := everyProject(ctx, u); err != nil {
		return Backup{}, err
	}
	m, err := backup.Write(ctx, file, u.Store, backupFolders(u.Paths), version.Current())
	return backupOf(file, m), err
}

// Restore makes an archive's store the one in use. It never opens the SQLite store that is there, which may be damaged.
func Restore(ctx context.Context, c scope.Caller, file string) (Backup, error) {
	archive, err := backup.Open(ctx, file)
	if err != nil {
		return Backup{}, err
	}
	defer archive.Close()
	b := backupOf(file, archive.Manifest)
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return b, err
	}
	if err := paths.CreateState(); err != nil {
		return b, err
	}
	if address := c.Env[scope.DatabaseVariable]; address != "" {
		err = store.RestoreShared(ctx, paths.State, address, archive.Contents, archive.Rows)
	} else {
		if _, missing := os.Stat(store.Path(paths.State)); missing == nil {
			err = c.Confirm("there is a store in "+paths.State+" already", "Move it aside, and use the backup's?",
				"temper restore --yes "+file+", which moves that one aside")
		}
		if err == nil {
			b.SetAside, err = store.Restore(ctx, paths.State, archive.Contents, archive.Rows)
		}
	}
	if err == nil {
		b.Kept, err = archive.Unpack(backupFolders(paths))
	}
	return b, err
}
