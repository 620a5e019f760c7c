package prometheus

import (
	"cmp"
	"math"
	"net/url"
	"slices"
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
		fields string
		roles  []string
		more   shape.Rule
	}{
		"aws.SDConfig":            {"role", []string{"ec2", "ecs", "elasticache", "lightsail", "msk", "rds"}, nil},
		"aws.EC2SDConfig":         {},
		"aws.ECSSDConfig":         {},
		"aws.ElasticacheSDConfig": {},
		"aws.LightsailSDConfig":   {},
		"aws.MSKSDConfig":         {},
		"aws.RDSSDConfig":         {},
		"azure.SDConfig":          {"subscription_id", nil, checkAzure},
		"consul.SDConfig":         {"", nil, checkConsul},
		"digitalocean.SDConfig":   {"", []string{"droplets", "databases"}, nil},
		"dns.SDConfig":            {"names", nil, checkDNS},
		"eureka.SDConfig":         {"server", nil, absolute("server")},
		"file.SDConfig":           {"files", nil, checkFiles},
		"gce.SDConfig":            {"project zone", nil, nil},
		"hetzner.SDConfig":        {"role", []string{"robot", "hcloud"}, nil},
		"http.SDConfig":           {"url", nil, absolute("url")},
		"ionos.SDConfig":          {"datacenter_id", nil, nil},
		"kubernetes.SDConfig": {
			"role", []string{"pod", "service", "endpoints", "endpointslice", "node", "ingress"}, checkKubernetes,
		},
		"linode.SDConfig":          {},
		"marathon.SDConfig":        {"servers", nil, nil},
		"moby.DockerSDConfig":      {"host", nil, nil},
		"moby.DockerSwarmSDConfig": {"host role", []string{"services", "nodes", "tasks"}, nil},
		"nomad.SDConfig":           {},
		"oci.SDConfig":             {"region", nil, checkOCI},
		"openstack.SDConfig": {
			"role region", []string{"instance", "hypervisor", "loadbalancer"}, func(f *lint.File, n *yml.Node) {
				oneOf(f, n, "availability", "public", "internal", "admin")
			},
		},
		"outscale.SDConfig": {"access_key", nil, checkSecretKey},
		"ovhcloud.SDConfig": {
			"application_key application_secret consumer_key service", nil, func(f *lint.File, n *yml.Node) {
				oneOf(f, n, "service", "dedicated_server", "vps")
			},
		},
		"puppetdb.SDConfig": {"url query", nil, absolute("url")},
		"scaleway.SDConfig": {
			"role project_id access_key", []string{"instance", "baremetal"}, checkSecretKey,
		},
		"stackit.SDConfig":            {"", nil, absolute("endpoint")},
		"triton.SDConfig":             {"account dns_suffix endpoint", []string{"container", "cn"}, nil},
		"uyuni.SDConfig":              {"server username password", nil, nil},
		"vultr.SDConfig":              {},
		"xds.SDConfig":                {"server", nil, absolute("server")},
		"zookeeper.NerveSDConfig":     {"servers paths", nil, nil},
		"zookeeper.ServersetSDConfig": {"servers paths", nil, nil},
	} {
		rules[name] = func(f *lint.File, n *yml.Node) {
			shape.Require(f, n, "this service discovery", needs.fields)
			oneOf(f, n, "role", needs.roles...)
			shape.Between(f, n, "request_concurrency", 1, math.MaxInt32)
			checkClient(f, n)
			// These have defaults, which must not be blanked.
			for _, field := range []string{"server", "endpoint"} {
				if value := n.Get(field); value.Is(yml.String) && strings.TrimSpace(value.Value) == "" &&
					slices.Contains([]string{"consul.SDConfig", "nomad.SDConfig", "ovhcloud.SDConfig"}, name) {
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
			(err != nil || !slices.Contains([]string{"http", "https"}, address.Scheme) || address.Host == "") {
			shape.Invalid(f, n.Get(field), "an HTTP URL", "write it like https://host/path")
		}
	}
}

func checkAzure(f *lint.File, n *yml.Node) {
	oneOf(f, n, "authentication_method", "OAuth", "ManagedIdentity", "SDK", "WorkloadIdentity")
	if cmp.Or(n.Text("authentication_method"), "OAuth") == "OAuth" {
		shape.Require(f, n, "OAuth", "tenant_id client_id client_secret")
	}
}

func checkConsul(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "username basic_auth")
	shape.AtMostOne(f, n, "token authorization oauth2")
}

func checkDNS(f *lint.File, n *yml.Node) {
	if kind := strings.ToUpper(cmp.Or(n.Text("type"), "SRV")); slices.Contains([]string{"A", "AAAA", "MX", "NS"},
		kind) {
		shape.Require(f, n, "a record of type "+kind, "port")
	} else if kind != "SRV" {
		oneOf(f, n, "type", "SRV", "A", "AAAA", "MX", "NS")
	}
}

func checkFiles(f *lint.File, n *yml.Node) {
	for _, file := range n.List("files") {
		shape.Matching(targetsFile, "a file of targets",
			"name a .json, .yml or .yaml file, with * in its name alone")(f, file)
	}
}

func checkOCI(f *lint.File, n *yml.Node) {
	oneOf(f, n, "auth", "api_key", "instance_principal")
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
	custom := n.Given(
		"basic_auth authorization oauth2 bearer_token bearer_token_file tls_config proxy_url http_headers")
	if len(custom) > 0 {
		shape.Require(f, n, custom[0], "api_server")
	}
	if elsewhere := n.Given("api_server kubeconfig_file"); len(elsewhere) > 0 && n.True("namespaces", "own_namespace") {
		f.Error(n.At("namespaces", "own_namespace"), "conflict",
			"own_namespace and "+elsewhere[0]+" cannot be used together", "list the namespaces by name")
	}
	shape.Unique(f, n.List("selectors"), "a selector for", "role")
	roles := []string{n.Text("role")}
	switch roles[0] {
	case "pod":
		roles = append(roles, "node")
	case "endpoints", "endpointslice":
		roles = append(roles, "pod", "service")
	}
	for _, selector := range n.List("selectors") {
		shape.Require(f, selector, "a selector", "role")
		oneOf(f, selector, "role", roles...)
		shape.Matching(fieldSelector, "a field selector", "write it like status.phase=Running")(f,
			selector.Get("field"))
		shape.Matching(labelSelector, "a label selector", "write it like app=web,tier in (a,b)")(f,
			selector.Get("label"))
	}
}
