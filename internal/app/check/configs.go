package check

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/configcheck"
	"temper/internal/lint/outside"
	"temper/internal/scan"
)

// Configs returns the judge of changes to a project's config files. It runs the built-in scanners of some categories.
func Configs(ctx context.Context, p *scope.Project, categories ...scan.Category) configcheck.Checker {
	return configcheck.Checker{
		Formats: p.Formats, Definitions: definitions(p.Checkout.Root, &p.Settings), Accepted: scanPolicy,
		Exclusions: p.Settings.LintExclusions(),
		Scanners: slices.DeleteFunc(slices.Clone(p.Scanners), func(s scan.Scanner) bool {
			return s.Program != "" || !slices.Contains(categories, s.Covers[0])
		}),
		Programs: outside.Runner{
			Root: p.Checkout.Root, Env: catalog.WithToolchain(p.User, p.Env), Confine: confineLinter(ctx, p.Caller),
			Trusted: trustsCode(ctx, p.Caller),
		},
	}
}

// definitions opens the folders that a project's settings name.
func definitions(top string, settings *config.Loaded) (all []fs.FS) {
	for _, folder := range settings.Lint.Definitions {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(top, settings.Home, folder)
		}
		all = append(all, os.DirFS(folder))
	}
	return all
}
