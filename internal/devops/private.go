package devops

import (
	"path"
	"strings"

	"temper/internal/devops/module"
	"temper/internal/lazy"
	"temper/internal/lint/kustomize"
	"temper/internal/secret"
	"temper/internal/stack"
)

// IsPrivate reports whether a file is state or a key. Such a file is never sent to a model, and never written.
func IsPrivate(name string) bool {
	return stack.MatchAny(strings.ToLower(path.Base(name)),
		"*.tfstate*", "*.tfplan", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "id_rsa*", "id_ed25519*", "id_ecdsa*",
		".env", ".env.*", "*.env", "kubeconfig*", "*.kubeconfig", ".netrc", ".npmrc", "credentials") ||
		bareSecret().MatchString(name) ||
		module.MatchAny([]string{"**/{.ssh,.gnupg,.kube,.terraform}/**"}, ".", name)
}

// bareSecret matches a file that is named for a secret, and has no format in which a key would mark one.
var bareSecret = lazy.Regexp(
	`(?i)(secrets?/|(^|[/._-])(secrets?|(ht|pg)?pass(wd|words?|phrase)?|tokens?|credentials?|api_?key))` +
		`([_-][\w-]*|[\w-]*\.txt)?$|(^|/)secrets?/(?-i:[a-z0-9_-]+)$`)

// mayShow reports whether the model may see a file. What a kustomization makes a Secret of is private too.
func (p *Proposer) mayShow(name string) bool {
	if p.generators == nil {
		p.generators = map[string]string{}
		for _, other := range p.Paths {
			if kustomize.IsKustomization(other) {
				file, _ := p.Draft.read(other) // One that cannot be read is not built either.
				p.generators[path.Dir(other)] += secret.GeneratorIn(plain(file.Text))
			}
		}
	}
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if strings.Contains(p.generators[dir], strings.TrimPrefix(name, dir+"/")) {
			return false
		} else if dir == "." || dir == "/" {
			return !IsPrivate(name)
		}
	}
}
