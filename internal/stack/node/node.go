// Package node is what Temper knows of JavaScript and TypeScript.
package node

import (
	"slices"
	"strings"

	"temper/internal/stack"
)

// Stack returns that of Node.js, with npm, pnpm, Yarn and Bun, and of Deno.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests:        []string{"package.json"},
			Check:            check,
			Covers:           testsMembers,
			Name:             packageName,
			ManifestOptional: true,
			Commands:         commands(),
			WithSubcommands:  []string{"npm", "npx"},
		}, {
			Manifests: []string{"deno.json", "deno.jsonc"},
			Check:     denoCheck,
			Covers: func(outer, _ stack.Project) bool {
				return strings.Contains(denoSettings(outer), `"workspace"`)
			},
			Commands:        stack.Subcommands("deno", "test", "check", "lint", "fmt", "task", "add", "install"),
			WithSubcommands: []string{"deno"},
		}},
		Languages: []stack.Language{
			{Name: "TypeScript", Extensions: []string{".ts", ".tsx", ".mts"}},
			{
				Name: "JavaScript", Extensions: []string{".js", ".jsx", ".mjs", ".cjs"},
				Manifest: "package.json", SharesManifestWith: "TypeScript",
			},
		},
		Sources: sources(),
		Scripts: []string{".js", ".mjs", ".cjs", ".ts"},
		Variables: []string{
			"NVM_DIR", "NVM_BIN", "VOLTA_HOME", "PNPM_HOME", "COREPACK_HOME", "BUN_INSTALL",
			"NODE_PATH", "NODE_EXTRA_CA_CERTS",
			"NPM_CONFIG_REGISTRY", "NPM_CONFIG_CACHE", "NPM_CONFIG_CAFILE",
			"npm_config_registry", "npm_config_cache", "npm_config_cafile",
			"YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY", "BUN_CONFIG_REGISTRY",
			"JSR_URL", "DENO_CERT", "DENO_TLS_CA_STORE",
		},
		Setup: stack.Setup{
			Install: install,
			Overlay: overlay(),
			Inputs: append(lockFiles(),
				"package.json", "pnpm-workspace.yaml", ".pnpmfile.*", ".npmrc", ".yarnrc*", "bunfig.toml", ".nvmrc"),
			Compiles: func(commands, products []string) bool {
				return stack.AnyWord(commands, "tsc") || stack.AnyFile(products, "*.node")
			},
			Copies:      localDependencies,
			Toolchain:   []string{"node", "npm", "pnpm", "yarn", "bun"},
			SearchPaths: []string{"NODE_PATH"},
		},
		Output: stack.Output{
			Litter:       []string{"node_modules"},
			BuildFolders: []string{".next"},
			Dependencies: []string{"node_modules"},
		},
		CI:      ci(),
		Reports: reports(),
		Obstacles: stack.Obstacles{
			NothingToRun: []string{
				"Missing script", "no test specified", "Could not read package.json", "No tests found",
				"No test files found", "No test modules found", "Could not find '", "Cannot find module",
			},
			MissingProgram: []string{`npx canceled due to missing packages.*?"(@?[^@"]+)`},
			Providers:      map[string]string{"npm": "Node.js", "npx": "Node.js", "node": "Node.js"},
		},
		Syntaxes: syntaxes(),
		Guards:   guards(),
		Calls: stack.Calls{
			Interpreters: []string{"node", "tsx", "ts-node", "deno", "bun"},
			ProgramFiles: map[string][]string{"tsc": {"tsconfig*.json"}},
			Follow:       followScripts,
		},
		Sandbox: ecosystem(),
	}
}

func sources() []string {
	return []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
}

func commands() []string {
	usual := []string{"test", "install", "add", "remove", "run"}
	return slices.Concat(
		[]string{"node"},
		stack.Subcommands("npm", "test", "ci", "install", "uninstall", "ls", "init", "run"),
		stack.Subcommands("npx", "jest", "vitest", "tsc", "eslint", "prettier", "mocha"),
		stack.Subcommands("pnpm", usual...), stack.Subcommands("yarn", usual...), stack.Subcommands("bun", usual...),
	)
}
