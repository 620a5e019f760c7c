package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"temper/internal/backup"
	"temper/internal/config"
	"temper/internal/store"
	"temper/internal/task"
)

// A Backup is an archive that was written or restored.
type Backup struct {
	File    string    `json:"file"`
	Created time.Time `json:"created"`
	// Rows has the number of rows in each table, and Files that of the files beside the database.
	Rows  map[string]int64 `json:"rows"`
	Files int              `json:"files"`
	// SetAside is the folder to which a restore moved the store that was there, and Kept has the files that it did not replace.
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

func (a *App) folders() backup.Folders {
	return backup.Folders{State: a.paths.State, Config: a.paths.Config}
}

// Backup writes the store as it is at one moment, with the user's settings and secrets, to a new file.
// By default that is in the state folder, where no commit takes it along by mistake.
func (a *App) Backup(ctx context.Context, file string) (Backup, error) {
	if err := a.open(ctx); err != nil {
		return Backup{}, err
	}
	name := "temper-backup-" + time.Now().Format("20060102-150405") + ".zip"
	file = cmp.Or(file, a.paths.State)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, name)
	} else if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return Backup{}, task.Invalid("there is no folder "+filepath.Dir(file), "make it first")
	}
	// Looking for the projects moves any snapshots that are still in their repositories to where a backup takes them from.
	if _, _, err := a.everyProject(ctx); err != nil {
		return Backup{}, err
	}
	m, err := backup.Write(ctx, file, a.store, a.folders(), Version())
	return backupOf(file, m), err
}

// Restore makes an archive's store the one in use. It never opens the SQLite store that is there, which may be damaged.
func (a *App) Restore(ctx context.Context, file string) (Backup, error) {
	archive, err := backup.Open(ctx, file)
	if err != nil {
		return Backup{}, err
	}
	defer archive.Close()
	b := backupOf(file, archive.Manifest)
	if a.paths, err = config.UserPaths(a.Env); err != nil {
		return b, err
	} else if err := a.paths.CreateState(); err != nil {
		return b, err
	}
	if address := a.Env[databaseVariable]; address != "" {
		err = store.RestoreShared(ctx, a.paths.State, address, archive.Contents, archive.Rows)
	} else {
		if _, missing := os.Stat(store.Path(a.paths.State)); missing == nil {
			err = a.confirm("there is a store in "+a.paths.State+" already", "Move it aside, and use the backup's?", "temper restore --yes "+file+", which moves that one aside")
		}
		if err == nil {
			b.SetAside, err = store.Restore(ctx, a.paths.State, archive.Contents, archive.Rows)
		}
	}
	if err == nil {
		b.Kept, err = archive.Unpack(a.folders())
	}
	return b, err
}
