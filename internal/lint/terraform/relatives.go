package terraform

import (
	"path"
	"slices"

	"temper/internal/lazy"
	"temper/internal/lint"
)

var terragruntBlock = lazy.Regexp(
	`(?m)^(remote_state\s*[{=]|generate\s+"|include\s*["{]|dependency\s+"|inputs\s*=)|\bfind_in_parent_folders\(`)

var localsBlock = lazy.Regexp(`(?m)^locals\s*\{`)

// TerragruntFormat returns the format of Terragrunt's units, and of the files that they include.
func TerragruntFormat() lint.Format {
	return lint.Format{
		Name: "terragrunt", Shallow: true, Check: checkUnit, Extensions: []string{".hcl"},
		Named: func(name string) bool {
			return path.Base(name) == "terragrunt.hcl" || path.Base(name) == "terragrunt.stack.hcl"
		},
		Recognises: func(f *lint.File) bool {
			return terragruntBlock().MatchString(f.Text) || localsBlock().MatchString(f.Text) &&
				slices.ContainsFunc(f.Above(), func(dir string) bool { return hasRoot(f, dir) })
		},
	}
}

// PackerFormat returns the format of Packer's templates in HCL.
func PackerFormat() lint.Format {
	return lint.Format{
		Name: "packer", Shallow: true, Check: checkSyntax,
		Named: func(name string) bool { return lint.HasSuffix(name, ".pkr.hcl", ".pkrvars.hcl") },
	}
}

// checkUnit also finds the highest folder that has a file which the unit may include.
func checkUnit(f *lint.File) {
	checkSyntax(f)
	for i, dir := range f.Above() {
		if i == 0 || hasRoot(f, dir) {
			f.MarkPartOf(dir)
		}
	}
}

func hasRoot(f *lint.File, dir string) bool {
	return f.Exists(path.Join(dir, "root.hcl")) || f.Exists(path.Join(dir, "terragrunt.hcl"))
}

func checkSyntax(f *lint.File) { Parse(f) }
