package module

import (
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/library"
	"temper/internal/task"
)

// How strongly a prompt asks for a technology, by where it names it.
const (
	// asAside is for what the config is only about: "for nginx", "that deploys to Kubernetes".
	asAside = 3
	// asPlace is for a lesser keyword that is to be changed: "to the workflow".
	asPlace = 4
	asNamed = 6
	// asAim is for what is to be changed: "to docker-compose".
	asAim = 8
)

var (
	nonWord     = lazy.Regexp(`[^\pL\pN]+`)
	destination = lazy.Regexp(` (deploy|push|publish|ship|release)(s|es|ing)? (\w+ ){0,3}to (the |my |our |an? )?$`)
	aim         = lazy.Regexp(` (to|in|into|of) (the |my |our |an? )?(existing )?$`)
	aside       = lazy.Regexp(
		` (for|behind|runs?|running|installs?|to \w+) (the |my |our |an? )?$| (that|which) \w+s `)
	adding = lazy.Regexp(`^ (please )?add .* to (the|my|our) `)
	asked  = lazy.Regexp(`^ (?:please )?\w+ (?:an?|the) ((?:\w+ ){1,2})(?:config|configuration|file) `)
	means  = lazy.Regexp(` (with|using) (the |my |our |an? )?(aws )?$`)
)

// names returns the words that name a module's technology. Its other keywords only hint at it.
func (m Module) names() []string {
	own := slices.Concat([]string{m.Name}, m.Keywords[:min(len(m.Keywords), 1)])
	if m.Origin != library.BuiltIn {
		return own
	}
	if m.Name == "shell" {
		return []string{"shell script", "shell scripts", "bash script", "bash scripts"}
	}
	return append(own, map[string][]string{
		// Its add-ons are configured with custom resources.
		"kubernetes": {
			"argocd", "argo cd", "argo workflow", "argo workflows", "argo rollout", "flux", "helmrelease",
			"cert-manager", "istio", "crossplane", "gatekeeper", "kyverno", "keda", "trivy operator", "tekton",
			"servicemonitor", "prometheusrule",
		},
		"kustomize":       {"kustomization"},
		"action-metadata": {"composite github action", "custom action", "javascript action", "action.yml"},
		"azure-devops":    {"azure pipeline"},
		"circleci":        {"circle ci"},
		"cloudformation":  {"cloud formation", "sam template"},
		"otel-collector":  {"otelcol", "opentelemetry"},
	}[m.Name]...)
}

// withoutModule names what no built-in module writes: programs, which are work for a coding agent, and the formats
// that nothing here could check.
func withoutModule() []string {
	return []string{
		"cdk", "cdktf", "cdk8s", "pulumi", "python script", "python program", "powershell",
		"bicep", "arm template", "serverless framework", "serverless.yml", "codepipeline", "codebuild", "buildspec",
		"cloud build", "cloudbuild", "buildkite", "travis", "drone", "woodpecker", "concourse", "teamcity", "spinnaker",
		"eksctl", "falco", "grafana dashboard", "vault policy", "vault config", "nomad", "helmfile", "skaffold",
		"vagrantfile", "puppet", "renovate", "caddyfile", "haproxy config",
	}
}

func plain(text string) string {
	return " " + strings.TrimSpace(nonWord().ReplaceAllString(strings.ToLower(text), " ")) + " "
}

// weigh returns how strongly a plain prompt asks for a name, and what stands before it.
func weigh(prompt, name string) (weight int, before string) {
	before, _, found := strings.Cut(prompt, plain(name))
	before += " "
	switch {
	case !found:
		return 0, ""
	case destination().MatchString(before):
		return asAside, before
	case aim().MatchString(before):
		return asAim, before
	case aside().MatchString(before):
		return asAside, before
	default:
		return asNamed, before
	}
}

// score returns how strongly a plain prompt names the module, and how many of its other keywords it has.
func (m Module) score(prompt string) (named, hints int) {
	for _, name := range m.names() {
		weight, _ := weigh(prompt, name)
		named = max(named, weight)
	}
	for _, keyword := range m.Keywords[min(len(m.Keywords), 1):] {
		weight, _ := weigh(prompt, keyword)
		if weight == asAim && named < asPlace {
			named = asPlace
		} else if weight > 0 {
			hints++
		}
	}
	return named, min(hints, 2)
}

// Route returns the modules that fit a prompt best: one where that is clear. There are none where no keyword is
// in it, or where it asks for something that no module writes.
func (s Library) Route(prompt string) (best []Module) {
	prompt = plain(task.Clip(prompt, 4000))
	highest, mostNamed := 1, 0
	for _, m := range s.Sorted() {
		named, hints := m.score(prompt)
		if named+hints > highest {
			best, highest, mostNamed = []Module{m}, named+hints, named
		} else if named+hints == highest {
			best, mostNamed = append(best, m), max(mostNamed, named)
		}
	}
	// "Add nginx to the deployment" names one format, and is aimed at another.
	placed := slices.DeleteFunc(s.Sorted(), func(m Module) bool {
		named, _ := m.score(prompt)
		return named != asPlace || !adding().MatchString(prompt)
	})
	if len(placed) > 0 && mostNamed <= asNamed {
		if mostNamed == asNamed {
			return append(best, placed...)
		}
		return best
	}
	for _, name := range withoutModule() {
		weight, before := weigh(prompt, name)
		if weight == asNamed && means().MatchString(before) {
			weight = asPlace
		}
		if weight > asAside && weight >= mostNamed {
			return s.addedFor(name)
		}
	}
	return best
}

// AsksForOther reports whether a prompt asks for a kind of file that no module has a word for.
func (s Library) AsksForOther(prompt string) bool {
	found := asked().FindStringSubmatch(plain(task.Clip(prompt, 4000)))
	return found != nil && !slices.ContainsFunc(s.Sorted(), func(m Module) bool {
		named, hints := m.score(plain(found[1]))
		return named+hints > 0
	})
}

// addedFor returns the modules that the user has added for a technology.
func (s Library) addedFor(name string) []Module {
	word := plain(strings.Fields(name)[0])
	return slices.DeleteFunc(s.Sorted(), func(m Module) bool {
		return m.Origin == library.BuiltIn || !strings.Contains(plain(strings.Join(m.names(), " ")), word)
	})
}
