// Package php is what Temper knows of PHP.
package php

import (
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/stack"
	"temper/internal/stack/registry"
	"temper/internal/stack/report"
)

const manifest = "composer.json"

//go:embed shim.php
var shim []byte

// Stack returns that of PHP, with Composer, PHPUnit and Pest.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{manifest, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"},
			Check:     check,
			Name:      func(p stack.Project) string { return readManifest(p).Name },
			Commands: slices.Concat([]string{"php", "phpunit", "vendor/bin/phpunit", "vendor/bin/pest"},
				stack.Subcommands("composer", "install", "require", "dump-autoload", "test", "validate")),
			WithSubcommands: []string{"composer"},
		}},
		Languages: []stack.Language{{Name: "PHP", Extensions: []string{".php"}, Manifest: manifest}},
		Sources:   []string{".php"},
		Scripts:   []string{".php"},
		Setup:     stack.Setup{Install: install, Inputs: []string{manifest}, Toolchain: []string{"php"}},
		Output:    stack.Output{Litter: []string{".phpunit.result.cache", ".phpunit.cache"}},
		CI: stack.CI{
			SetsUp: []string{"composer install", "composer update", "composer require", "composer config"},
			Lints: []string{
				"phpstan", "psalm", "phpcs", "php-cs-fixer --dry-run", "php-cs-fixer check", "pint --test",
				"composer validate", "parallel-lint",
			},
			Tests:  []string{"phpunit", "simple-phpunit", "pest", "paratest", "php artisan test"},
			Recipe: recipe,
		},
		Reports: report.Format{Instrument: instrument, Files: []string{"PHPUnit.*"}, ReadFile: report.ReadJUnit},
		Obstacles: stack.Obstacles{
			NothingToRun: []string{"No tests executed"},
			Providers:    map[string]string{"composer": "Composer", "php": "PHP", "phpunit": "PHPUnit"},
		},
		Syntaxes: syntaxes(),
		Guards: stack.Guards{
			Settings:  []string{"phpunit*.xml*", "phpstan*.neon*", "psalm*.xml*", "*phpcs.xml*", ".php-cs-fixer*"},
			Manifests: []stack.Manifest{{Name: manifest, Keys: []string{"scripts", "autoload-dev"}}},
			Tripwires: stack.Tripwires{DetectsTests: []string{`PHPUNIT_COMPOSER_INSTALL`, `runningUnitTests\(`}},
		},
		Calls: stack.Calls{Interpreters: []string{"php"}},
		Sandbox: registry.Ecosystem{
			// Composer takes most packages from GitHub, which is no registry, and stays closed unless it is named.
			Hosts: []string{"repo.packagist.org", "packagist.org"},
		},
	}
}

type composerJSON struct {
	Name       string
	Require    map[string]string
	RequireDev map[string]string `json:"require-dev"`
}

func readManifest(p stack.Project) (m composerJSON) {
	_ = json.Unmarshal([]byte(p.Read(manifest)), &m) // Composer says what is wrong with it.
	return m
}

func check(p stack.Project) string {
	needs := slices.Collect(maps.Keys(readManifest(p).RequireDev))
	switch {
	case slices.Contains(needs, "pestphp/pest"):
		return "vendor/bin/pest"
	case !p.Has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
		return ""
	case slices.Contains(needs, "symfony/phpunit-bridge") && !slices.Contains(needs, "phpunit/phpunit"):
		return "vendor/bin/simple-phpunit"
	case stack.AnyFile(needs, "*phpunit*", "testbench*"):
		return "vendor/bin/phpunit"
	}
	return "phpunit"
}

// recipe returns the commands of the script that Composer is told to run.
func recipe(call stack.Call) (r stack.Recipe, known bool) {
	if call.Program != "composer" {
		return r, false
	}
	names := slices.DeleteFunc(call.Operands(), func(word string) bool { return word == "run" || word == "run-script" })
	scripts := gjson.Get(call.Files.Read(call.Path(manifest)), "scripts").Map()
	if len(names) == 0 || !scripts[names[0]].Exists() {
		return r, false
	}
	for _, line := range scripts[names[0]].Array() {
		// "@" starts PHP, Composer or another script.
		text, refers := strings.CutPrefix(line.String(), "@")
		if refers && !strings.HasPrefix(text, "composer ") && !strings.HasPrefix(text, "php ") {
			text = "composer " + text
		}
		r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: text, Launch: withVendorBin})
	}
	r.Name = names[0]
	return r, true
}

func withVendorBin(command string) string { return `PATH="$PWD/vendor/bin:$PATH" ` + command }

func install(p stack.Project) []stack.Step {
	if !p.Has(manifest) {
		return nil
	}
	return []stack.Step{
		{Name: "composer install", Script: "composer install --no-interaction --no-progress", Dir: p.Dir},
	}
}

// instrument has every PHP process run the shim first. An empty entry in the list of folders stands for PHP's own.
func instrument(check *report.Check) error {
	dir := filepath.Join(check.Dir, "php")
	check.Added["PHP_INI_SCAN_DIR"] = check.Env["PHP_INI_SCAN_DIR"] + ":" + dir
	setting := `auto_prepend_file = "` + strings.ReplaceAll(dir, `"`, `\"`) + `/shim.php"` + "\n"
	return errors.Join(os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "shim.php"), shim, 0o600),
		os.WriteFile(filepath.Join(dir, "shim.ini"), []byte(setting), 0o600))
}
