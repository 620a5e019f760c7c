package prometheus

import (
	"cmp"
	"math"
	"net/url"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

var (
	targetsFile   = lazy.Regexp(`^[^*]*(\*[^/]*)?\.(json|yml|yaml|JSON|YML|YAML)$`)
	fieldSelector = lazy.Regexp(`^([^,=]*==?(\\.|[^,=])*)?(,([^,=]*==?(\\.|[^,=])*)?)*$`)
	labelSelector = lazy.Regexp(
		`^(\s*(![\w./-]+|[\w./-]+(\s*(==?|!=|<|>)\s*[\w.-]*|\s+(in|notin)\s*\([\w\s.,-]*\))?)\s*(,|$))*$`)
)

// discoveryRules returns the rules of each way to find targets.
func discoveryRules() map[string]shape.Rule {
	rules := map[string]shape.Rule{
		"aws.Filter": func(f *lint.File, n *yml.Node) { shape.Require(f, n, "a filter", "values") },
	}
	for name, needs := range map[string]struct {
		fields, roles string
		more          shape.Rule
	}{
		"aws.SDConfig":             {"role", "ec2 ecs elasticache lightsail msk rds", nil},
		"aws.EC2SDConfig":          {},
		"aws.ECSSDConfig":          {},
		"aws.ElasticacheSDConfig":  {},
		"aws.LightsailSDConfig":    {},
		"aws.MSKSDConfig":          {},
		"aws.RDSSDConfig":          {},
		"azure.SDConfig":           {"subscription_id", "", checkAzure},
		"consul.SDConfig":          {"", "", checkConsul},
		"digitalocean.SDConfig":    {"", "droplets databases", nil},
		"dns.SDConfig":             {"names", "", checkDNS},
		"eureka.SDConfig":          {"server", "", absolute("server")},
		"file.SDConfig":            {"files", "", checkFiles},
		"gce.SDConfig":             {"project zone", "", nil},
		"hetzner.SDConfig":         {"role", "robot hcloud", nil},
		"http.SDConfig":            {"url", "", absolute("url")},
		"ionos.SDConfig":           {"datacenter_id", "", nil},
		"kubernetes.SDConfig":      {"role", "pod service endpoints endpointslice node ingress", checkKubernetes},
		"linode.SDConfig":          {},
		"marathon.SDConfig":        {"servers", "", nil},
		"moby.DockerSDConfig":      {"host", "", nil},
		"moby.DockerSwarmSDConfig": {"host role", "services nodes tasks", nil},
		"nomad.SDConfig":           {},
		"oci.SDConfig":             {"region", "", checkOCI},
		"openstack.SDConfig": {
			"role region", "instance hypervisor loadbalancer", func(f *lint.File, n *yml.Node) {
				oneOf(f, n, "availability", "public internal admin")
			},
		},
		"outscale.SDConfig": {"access_key", "", checkSecretKey},
		"ovhcloud.SDConfig": {
			"application_key application_secret consumer_key service", "", func(f *lint.File, n *yml.Node) {
				oneOf(f, n, "service", "dedicated_server vps")
			},
		},
		"puppetdb.SDConfig":           {"url query", "", absolute("url")},
		"scaleway.SDConfig":           {"role project_id access_key", "instance baremetal", checkSecretKey},
		"stackit.SDConfig":            {"", "", absolute("endpoint")},
		"triton.SDConfig":             {"account dns_suffix endpoint", "container cn", nil},
		"uyuni.SDConfig":              {"server username password", "", nil},
		"vultr.SDConfig":              {},
		"xds.SDConfig":                {"server", "", absolute("server")},
		"zookeeper.NerveSDConfig":     {"servers paths", "", nil},
		"zookeeper.ServersetSDConfig": {"servers paths", "", nil},
	} {
		rules[name] = func(f *lint.File, n *yml.Node) {
			shape.Require(f, n, "this service discovery", needs.fields)
			oneOf(f, n, "role", needs.roles)
			shape.Between(f, n, "request_concurrency", 1, math.MaxInt32)
			checkClient(f, n)
			// These have defaults, which must not be blanked.
			for _, field := range []string{"server", "endpoint"} {
				if value := n.Get(field); value.Is(yml.String) && strings.TrimSpace(value.Value) == "" &&
					lint.Among(name, "consul.SDConfig nomad.SDConfig ovhcloud.SDConfig") {
					shape.Missing(f, n, "this service discovery", field)
				}
			}
			if needs.more != nil {
				needs.more(f, n)
			}
		}
	}
	return rules
}

func absolute(field string) shape.Rule {
	return func(f *lint.File, n *yml.Node) {
		address, err := url.Parse(n.Text(field))
		if n.Has(field) && !strings.HasPrefix(n.Text(field), "$") &&
			(err != nil || !lint.Among(address.Scheme, "http https") || address.Host == "") {
			shape.Invalid(f, n.Get(field), "an HTTP URL", "write it like https://host/path")
		}
	}
}

func checkAzure(f *lint.File, n *yml.Node) {
	oneOf(f, n, "authentication_method", "OAuth ManagedIdentity SDK WorkloadIdentity")
	if cmp.Or(n.Text("authentication_method"), "OAuth") == "OAuth" {
		shape.Require(f, n, "OAuth", "tenant_id client_id client_secret")
	}
}

func checkConsul(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "username basic_auth")
	shape.AtMostOne(f, n, "token authorization oauth2")
}

func checkDNS(f *lint.File, n *yml.Node) {
	if kind := strings.ToUpper(cmp.Or(n.Text("type"), "SRV")); lint.Among(kind, "A AAAA MX NS") {
		shape.Require(f, n, "a record of type "+kind, "port")
	} else if kind != "SRV" {
		oneOf(f, n, "type", "SRV A AAAA MX NS")
	}
}

func checkFiles(f *lint.File, n *yml.Node) {
	for _, file := range n.List("files") {
		shape.Matching(targetsFile, "a file of targets",
			"name a .json, .yml or .yaml file, with * in its name alone")(f, file)
	}
}

func checkOCI(f *lint.File, n *yml.Node) {
	oneOf(f, n, "auth", "api_key instance_principal")
	shape.AtMostOne(f, n, "key_passphrase key_passphrase_file")
	if cmp.Or(n.Text("auth"), "api_key") == "api_key" {
		shape.Require(f, n, "api_key", "tenancy user fingerprint key_file")
	}
}

func checkSecretKey(f *lint.File, n *yml.Node) {
	shape.ExactlyOne(f, n, "this service discovery", "secret_key secret_key_file")
}

func checkKubernetes(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "api_server kubeconfig_file")
	if custom := n.Given(
		"basic_auth authorization oauth2 bearer_token bearer_token_file tls_config proxy_url http_headers"); len(
		custom) > 0 {
		shape.Require(f, n, custom[0], "api_server")
	}
	if elsewhere := n.Given("api_server kubeconfig_file"); len(elsewhere) > 0 && n.True("namespaces", "own_namespace") {
		f.Error(n.At("namespaces", "own_namespace"), "conflict",
			"own_namespace and "+elsewhere[0]+" cannot be used together", "list the namespaces by name")
	}
	shape.Unique(f, n.List("selectors"), "a selector for", "role")
	roles := n.Text("role") +
		map[string]string{"pod": " node", "endpoints": " pod service", "endpointslice": " pod service"}[n.Text("role")]
	for _, selector := range n.List("selectors") {
		shape.Require(f, selector, "a selector", "role")
		oneOf(f, selector, "role", roles)
		shape.Matching(fieldSelector, "a field selector", "write it like status.phase=Running")(f,
			selector.Get("field"))
		shape.Matching(labelSelector, "a label selector", "write it like app=web,tier in (a,b)")(f,
			selector.Get("label"))
	}
}
