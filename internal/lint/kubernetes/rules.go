package kubernetes

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

func rules() map[string]shape.Rule {
	return map[string]shape.Rule{
		"meta.ObjectMeta":    checkMetadata,
		"meta.LabelSelector": func(f *lint.File, n *yml.Node) { checkLabels(f, n.Get("matchLabels")) },
		"meta.LabelSelectorRequirement": func(f *lint.File, n *yml.Node) {
			if operator := n.Text("operator"); slices.Contains([]string{"In", "NotIn"}, operator) {
				shape.Require(f, n, "the operator "+operator, "values")
			} else if operator != "" && !slices.Contains([]string{"Exists", "DoesNotExist"}, operator) {
				shape.Invalid(f, n.Get("operator"), "an operator", "use In, NotIn, Exists or DoesNotExist")
			}
		},
		"Quantity": shape.Matching(quantity, "a quantity", "write it like 500m, 2, 128Mi or 10Gi"),
		"Base64": func(f *lint.File, n *yml.Node) {
			if _, err := base64.StdEncoding.DecodeString(n.Value); err != nil {
				f.Error(n.Line, "invalid-value", "the value is not base64",
					"encode it, or put plain text under stringData")
			}
		},
		"core.ConfigMap": checkData,
		"core.Secret":    checkData,
		"core.Pod": func(f *lint.File, n *yml.Node) {
			needsSpec(f, n)
			checkMounts(f, n.Get("spec"), nil)
		},
		"core.Service":               needsSpec,
		"core.PersistentVolume":      needsSpec,
		"core.PersistentVolumeClaim": needsSpec,
		"batch.Job":                  needsSpec,
		"core.PodSpec":               checkPod,
		"core.PodTemplateSpec":       needsSpec,
		"core.Container":             checkContainer,
		"core.ContainerPort":         checkContainerPort,
		"core.ResourceRequirements":  checkResources,
		"core.EnvVar":                func(f *lint.File, n *yml.Node) { shape.AtMostOne(f, n, "value valueFrom") },
		"core.EnvFromSource": func(f *lint.File, n *yml.Node) {
			shape.ExactlyOne(f, n, "envFrom", "configMapRef secretRef")
		},
		"core.Probe": func(f *lint.File, n *yml.Node) {
			shape.ExactlyOne(f, n, "a probe", "exec httpGet tcpSocket grpc")
		},
		"core.HTTPGetAction":   func(f *lint.File, n *yml.Node) { checkPort(f, n, "port") },
		"core.TCPSocketAction": func(f *lint.File, n *yml.Node) { checkPort(f, n, "port") },
		"core.ServiceSpec":     checkService,
		"core.PersistentVolumeSpec": func(f *lint.File, n *yml.Node) {
			shape.Require(f, n, "a volume", "capacity accessModes")
		},
		"core.PersistentVolumeClaimSpec": checkClaim,
		"core.ReplicationControllerSpec": func(f *lint.File, n *yml.Node) { checkSelector(f, n, n.Get("selector")) },
		"apps.DeploymentSpec":            checkWorkload,
		"apps.StatefulSetSpec":           checkWorkload,
		"apps.DaemonSetSpec":             checkWorkload,
		"apps.ReplicaSetSpec":            checkWorkload,
		"batch.JobSpec":                  checkJob,
		"batch.CronJobSpec":              checkSchedule,
		"networking.HTTPIngressPath":     checkIngressPath,
		"networking.IngressBackend": func(f *lint.File, n *yml.Node) {
			shape.ExactlyOne(f, n, "a backend", "service resource")
		},
		"networking.IngressServiceBackend": func(f *lint.File, n *yml.Node) {
			shape.ExactlyOne(f, cmp.Or(n.Get("port"), &yml.Node{Line: n.Line}), "a backend's port", "number name")
		},
		"policy.PodDisruptionBudgetSpec": func(f *lint.File, n *yml.Node) {
			shape.AtMostOne(f, n, "minAvailable maxUnavailable")
		},
		"autoscaling.HorizontalPodAutoscalerSpec":          checkAutoscaler,
		"autoscaling2.HorizontalPodAutoscalerSpec":         checkAutoscaler,
		"apiextensions.k8s.io/v1:CustomResourceDefinition": checkDefinition,
	}
}

var (
	quantity = lazy.Regexp(`^\s*[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?\s*$`)
	portName = lazy.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

func needsSpec(f *lint.File, n *yml.Node) {
	shape.Require(f, n, cmp.Or(n.Text("kind"), "a template"), "spec")
}

func checkWorkload(f *lint.File, n *yml.Node) {
	checkSelector(f, n, n.Get("selector", "matchLabels"))
	shape.Between(f, n, "replicas", 0, math.MaxInt32)
	if selector := n.Get("selector"); selector.Is(yml.Map) && len(selector.Pairs) == 0 {
		shape.Missing(f, selector, "selector", "matchLabels")
	}
	pod := n.Get("template", "spec")
	if policy := pod.Text("restartPolicy"); slices.Contains([]string{"Never", "OnFailure"}, policy) {
		shape.Invalid(f, pod.Get("restartPolicy"), "allowed in this workload", "use Always, or make it a Job")
	}
	if n.Text("strategy", "type") == "Recreate" && n.Has("strategy", "rollingUpdate") {
		f.Error(n.At("strategy", "rollingUpdate"), "conflict",
			"rollingUpdate cannot be used with the strategy Recreate", "remove one of them")
	}
	checkMounts(f, pod, n.List("volumeClaimTemplates"))
}

func checkSelector(f *lint.File, spec, selector *yml.Node) {
	for _, pair := range selector.Entries() {
		if label := spec.Get("template", "metadata", "labels", pair.Key); spec.Has("template") &&
			(label == nil || label.Value != pair.Value.Value &&
				!hasPlaceholder(label.Value) && !hasPlaceholder(pair.Value.Value)) {
			f.Error(pair.Line, "selector",
				fmt.Sprintf("the selector wants %s: %s, which the template's labels lack", pair.Key, pair.Value.Value),
				"give template.metadata.labels the same label")
		}
	}
}

func checkJob(f *lint.File, n *yml.Node) {
	pod := n.Get("template", "spec")
	if policy := pod.Text("restartPolicy"); pod.Is(yml.Map) && (policy == "" || policy == "Always") {
		f.Error(pod.At("restartPolicy"), "missing-field", "a job's pod needs restartPolicy Never or OnFailure",
			"add restartPolicy: Never")
	}
	checkMounts(f, pod, nil)
}

func checkSchedule(f *lint.File, n *yml.Node) {
	if schedule := n.Get("schedule"); schedule.Is(yml.String) &&
		!isPlaceholder(schedule) && !strings.Contains(schedule.Value, "TZ=") {
		if _, err := cron.ParseStandard(schedule.Value); err != nil {
			shape.Invalid(f, schedule, "a schedule: "+err.Error(), "give minute, hour, day, month and weekday")
		}
	}
}

func checkPod(f *lint.File, n *yml.Node) {
	if containers := n.Get("containers"); containers.Is(yml.List) {
		shape.Require(f, n, "a pod", "containers")
	}
	shape.Unique(f, slices.Concat(n.List("initContainers"), n.List("containers")), "a container", "name")
	shape.Unique(f, n.List("volumes"), "a volume", "name")
	for _, volume := range n.List("volumes") {
		checkDNS(f, volume.Get("name"), longestLabel, false)
	}
	checkLabels(f, n.Get("nodeSelector"))
}

func checkMounts(f *lint.File, pod *yml.Node, claims []*yml.Node) {
	volumes := map[string]bool{}
	for _, volume := range slices.Concat(pod.List("volumes"), claims) {
		volumes[cmp.Or(volume.Text("name"), volume.Text("metadata", "name"))] = true
	}
	for _, container := range slices.Concat(pod.List("initContainers"), pod.List("containers")) {
		for _, mount := range container.List("volumeMounts") {
			if name := mount.Text("name"); name != "" && !volumes[name] && !hasPlaceholder(name) {
				f.Error(mount.At("name"), "undefined", fmt.Sprintf("the pod has no volume %q", name),
					"add it to volumes")
			}
		}
	}
}

func checkContainer(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "a container", "image")
	checkDNS(f, n.Get("name"), longestLabel, false)
	shape.Unique(f, n.List("ports"), "a port named", "name")
	shape.Unique(f, n.List("volumeMounts"), "a mount at", "mountPath")
	uniquePorts(f, n.List("ports"), "containerPort")
	if image := n.Text("image"); strings.HasSuffix(image, ":latest") {
		f.Warn(n.At("image"), "latest-tag", image+" may change between one pod and the next", "name a version")
	}
}

func uniquePorts(f *lint.File, ports []*yml.Node, field string) {
	seen := map[string]bool{}
	for _, port := range ports {
		key := port.Text(field) + "/" + cmp.Or(port.Text("protocol"), "TCP")
		if seen[key] && port.Has(field) {
			f.Error(port.Line, "duplicate", "there is already a port "+key, "remove one of them")
		}
		seen[key] = true
	}
}

func checkContainerPort(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "a port", "containerPort")
	shape.Between(f, n, "containerPort", 1, math.MaxUint16)
	shape.Between(f, n, "hostPort", 0, math.MaxUint16)
	checkPort(f, n, "name")
}

// checkPort checks a port's number, or its name.
func checkPort(f *lint.File, n *yml.Node, field string) {
	port := n.Get(field)
	if port.Is(yml.Int) {
		shape.Between(f, n, field, 1, math.MaxUint16)
	} else if port.Is(yml.String) && port.Value != "" && !isPlaceholder(port) &&
		(len(port.Value) > 15 || !portName().MatchString(port.Value) || strings.Trim(port.Value, "0123456789-") == "") {
		shape.Invalid(f, port, "a port's name",
			"use up to 15 lower-case letters, digits and dashes, or a number without quotes")
	}
}

func checkResources(f *lint.File, n *yml.Node) {
	for _, pair := range n.Entries("requests") {
		if limit := n.Get("limits", pair.Key); amount(pair.Value) > amount(limit)*(1+1e-9) {
			f.Error(pair.Line, "invalid-value", fmt.Sprintf("the request for %s is above its limit of %s", pair.Key,
				limit.Value), "lower the request, or raise the limit")
		}
	}
}

// amount returns the value of a quantity, or NaN.
func amount(n *yml.Node) float64 {
	parts := quantity().FindStringSubmatch(n.Text())
	if parts == nil {
		return math.NaN()
	}
	if plain, ok := n.Number(); ok || parts[2] == "" {
		return plain
	}
	number, _ := (&yml.Node{Kind: yml.Float, Value: parts[1]}).Number()
	if strings.HasSuffix(parts[2], "i") {
		return number * math.Pow(1024, float64(strings.Index(" KMGTPE", parts[2][:1])))
	}
	return number * math.Pow(1000, float64(strings.Index("num kMGTPE", parts[2])-3))
}

func checkService(f *lint.File, n *yml.Node) {
	kind := n.Text("type")
	if kind == "ExternalName" {
		shape.Require(f, n, "this service", "externalName")
	} else if n.Text("clusterIP") != "None" {
		shape.Require(f, n, "a service", "ports")
	}
	checkLabels(f, n.Get("selector"))
	ports := n.List("ports")
	shape.Unique(f, ports, "a port named", "name")
	uniquePorts(f, ports, "port")
	for _, port := range ports {
		shape.Require(f, port, "a port", "port")
		shape.Between(f, port, "port", 1, math.MaxUint16)
		checkDNS(f, port.Get("name"), longestLabel, false)
		if port.Text("targetPort") != "0" {
			checkPort(f, port, "targetPort")
		}
		if len(ports) > 1 {
			shape.Require(f, port, "each of several ports", "name")
		}
		if number, _ := port.Number("nodePort"); number > 0 && (kind == "" || kind == "ClusterIP") {
			f.Error(port.At("nodePort"), "conflict", "a ClusterIP service cannot have a nodePort", "set type: NodePort")
		}
	}
}

func checkClaim(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "a claim", "accessModes")
	if !n.Has("resources", "requests", "storage") {
		shape.Missing(f, n, "a claim", "resources.requests.storage")
	}
}

func checkIngressPath(f *lint.File, n *yml.Node) {
	if path := n.Get("path"); n.Has("path") && !isPlaceholder(path) && !strings.HasPrefix(path.Value, "/") {
		shape.Invalid(f, path, "an absolute path", "start it with /")
	}
}

func checkAutoscaler(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "an autoscaler", "maxReplicas")
	if most, ok := n.Number("maxReplicas"); ok {
		shape.Between(f, n, "minReplicas", 0, most)
	}
}

func checkDefinition(f *lint.File, n *yml.Node) {
	spec := n.Get("spec")
	if want := spec.Text("names", "plural") + "." + spec.Text("group"); n.Has("metadata", "name") &&
		n.Text("metadata", "name") != want {
		shape.Invalid(f, n.Get("metadata", "name"), "the plural and the group", "name it "+want)
	}
	if stored := slices.DeleteFunc(slices.Clone(spec.List("versions")), func(v *yml.Node) bool {
		return !v.True("storage")
	}); len(stored) != 1 {
		f.Error(n.At("spec", "versions"), "invalid-value", "exactly one version must have storage: true",
			"mark the version that is stored")
	}
	shape.Unique(f, spec.List("versions"), "a version", "name")
}
