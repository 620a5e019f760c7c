package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"temper/internal/lint/yml"
	"temper/internal/task"
)

// check reports the references of an object that lead nowhere.
func (s scope) check(n *yml.Node) {
	spec := n.Get("spec")
	switch kind := n.Text("kind"); {
	case n.Has("sops"):
	case kind == "List":
		for _, item := range n.List("items") {
			s.check(item)
		}
	case kind == "Service" && n.Text("apiVersion") == "v1":
		s.checkTargetPorts(n, s.selected(n, spec.Get("selector")))
	case kind == "PodDisruptionBudget":
		s.selected(n, spec.Get("selector", "matchLabels"))
	case kind == "NetworkPolicy":
		s.selected(n, spec.Get("podSelector", "matchLabels"))
	case kind == "HorizontalPodAutoscaler", kind == "ScaledObject", kind == "VerticalPodAutoscaler":
		target := cmp.Or(spec.Get("scaleTargetRef"), spec.Get("targetRef"))
		if kind := cmp.Or(target.Text("kind"), "Deployment"); slices.Contains(workloads(), kind) {
			s.named(n, kind, target.Get("name"))
		}
	case kind == "Ingress":
		spec.Walk(func(backend *yml.Node) {
			port := backend.Get("service", "port")
			s.checkBackend(n, backend.Get("service", "name"), cmp.Or(port.Get("number"), port.Get("name")))
		})
	case kind == "HTTPRoute", kind == "GRPCRoute":
		for _, rule := range spec.List("rules") {
			for _, backend := range rule.List("backendRefs") {
				if cmp.Or(backend.Text("kind"), "Service") == "Service" && !backend.Has("namespace") {
					s.checkBackend(n, backend.Get("name"), backend.Get("port"))
				}
			}
		}
	case kind == "RoleBinding" && n.Text("roleRef", "kind") == "Role":
		s.named(n, "Role", n.Get("roleRef", "name"))
	case slices.Contains(workloads(), kind):
		s.checkPod(n, podOf(n).Get("spec"))
	}
}

// named returns the objects that a name leads to, and reports if there is none.
func (s scope) named(from *yml.Node, kind string, name *yml.Node) []*yml.Node {
	if !name.Has() || !name.IsScalar() || isOpen(name.Value) || isProvided(kind, name.Value) {
		return nil
	}
	found := s.find(from, []string{kind}, name.Value, nil)
	if len(found) > 0 {
		return found
	}
	kinds := []string{kind}
	if slices.Contains(workloads(), kind) {
		kinds = workloads()
	}
	var names []string
	for _, object := range s.nearObjects(kinds...) {
		names = append(names, object.Text("metadata", "name"))
	}
	hint := s.file.Suggest(name.Value, slices.Values(names), "")
	if slices.Contains(names, name.Value) {
		hint = "the one of that name is in another namespace, or of another kind"
	}
	// Secrets are mostly made elsewhere.
	if !slices.ContainsFunc(names, isOpen) && (kind != "Secret" || hint != "") {
		s.file.Dangling(name.Line, hint != "" || s.shouldHave(kinds...),
			fmt.Sprintf("there is no %s %q", kind, name.Value), cmp.Or(hint, "add it, unless it is made elsewhere"))
	}
	return nil
}

// isProvided reports whether every cluster has an object.
func isProvided(kind, name string) bool {
	return slices.Contains([]string{
		"ServiceAccount default", "ConfigMap kube-root-ca.crt", "Service kubernetes",
		"Role extension-apiserver-authentication-reader",
	}, kind+" "+name)
}

// selected returns the workloads whose pods have some labels, and reports if there is none.
func (s scope) selected(from, labels *yml.Node) []*yml.Node {
	wanted := slices.DeleteFunc(slices.Clone(labels.Entries()), func(pair yml.Pair) bool {
		// Controllers add these to their pods.
		return isOpen(pair.Key+pair.Value.Value) || strings.HasSuffix(pair.Key, "/pod-name") ||
			strings.HasSuffix(pair.Key, "/pod-index") || strings.HasSuffix(pair.Key, "job-name")
	})
	if len(wanted) == 0 {
		return nil
	}
	lacks := func(workload *yml.Node) (lacking []yml.Pair) {
		return slices.DeleteFunc(slices.Clone(wanted), func(pair yml.Pair) bool {
			label := podOf(workload).Get("metadata", "labels", pair.Key)
			return label != nil && (label.Value == pair.Value.Value || isOpen(label.Value))
		})
	}
	hasAll := func(workload *yml.Node) bool { return len(lacks(workload)) == 0 }
	found := s.find(from, workloads(), wanted[0].Key+"="+wanted[0].Value.Value, hasAll)
	if len(found) > 0 {
		return found
	}
	missing, hint, isClose := wanted, "add such a workload, unless it is made elsewhere", false
	for _, workload := range s.nearObjects(workloads()...) {
		name, lacking := workload.Text("metadata", "name"), lacks(workload)
		if len(lacking) == 0 && workload.Text("metadata", "namespace") == from.Text("metadata", "namespace") {
			return nil
		}
		if len(lacking) == 0 {
			hint, isClose = name+" has them, in another namespace", true
		} else if len(lacking) == 1 && len(missing) > 1 || name == from.Text("metadata", "name") {
			missing, hint = lacking, "the pods of "+name+" lack that label"
			isClose = isClose || name == from.Text("metadata", "name")
		}
	}
	s.file.Dangling(missing[0].Line, isClose || s.shouldHave(workloads()...),
		fmt.Sprintf("the selector matches no pod, for want of %s: %s", missing[0].Key, missing[0].Value.Value), hint)
	return nil
}

// portsOf returns the names and numbers in a list of ports.
func portsOf(ports []*yml.Node, number string) (all []string) {
	for _, port := range ports {
		all = append(all, port.Text("name"), port.Text(number))
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}

// lacksPort reports whether a port is surely none of those that are known.
func lacksPort(port *yml.Node, known []string) bool {
	return port.IsScalar() && !isOpen(port.Value) && !slices.Contains(known, port.Value) &&
		!slices.ContainsFunc(known, isOpen)
}

func containersOf(pod *yml.Node) []*yml.Node {
	return slices.Concat(pod.List("initContainers"), pod.List("containers"))
}

func (s scope) checkTargetPorts(service *yml.Node, selected []*yml.Node) {
	var known []string
	declared := true
	for _, workload := range selected {
		for _, container := range containersOf(podOf(workload).Get("spec")) {
			known = append(known, portsOf(container.List("ports"), "containerPort")...)
		}
		declared = declared && !slices.ContainsFunc(podOf(workload).List("spec", "containers"),
			func(container *yml.Node) bool { return len(container.List("ports")) == 0 })
	}
	for _, port := range service.List("spec", "ports") {
		// A container may listen on a number that it does not declare.
		if target := cmp.Or(port.Get("targetPort"), port.Get("port")); len(selected) > 0 && lacksPort(target, known) &&
			(declared || target.Is(yml.String)) {
			s.file.Dangling(target.Line, true, "no container of the selected pods has the port "+target.Value,
				"they have "+cmp.Or(task.Some(task.Union(known), 8), "none"))
		}
	}
}

func (s scope) checkBackend(from, name, port *yml.Node) {
	if port.Text() == "use-annotation" {
		return
	}
	var known []string
	for _, service := range s.named(from, "Service", name) {
		known = append(known, portsOf(service.List("spec", "ports"), "port")...)
	}
	if len(known) > 0 && lacksPort(port, known) {
		s.file.Dangling(port.Line, true, fmt.Sprintf("the Service %q has no port %s", name.Value, port.Value),
			"it has "+task.Some(task.Union(known), 8))
	}
}

func (s scope) checkPod(from, pod *yml.Node) {
	s.named(from, "ServiceAccount", pod.Get("serviceAccountName"))
	use := func(kind string, reference *yml.Node, field string) {
		if !reference.True("optional") {
			s.checkKey(s.named(from, kind, reference.Get(field)), reference.Get("key"))
		}
	}
	for _, volume := range pod.List("volumes") {
		use("ConfigMap", volume.Get("configMap"), "name")
		use("Secret", volume.Get("secret"), "secretName")
		use("PersistentVolumeClaim", volume.Get("persistentVolumeClaim"), "claimName")
	}
	for _, container := range containersOf(pod) {
		for _, source := range container.List("envFrom") {
			use("ConfigMap", source.Get("configMapRef"), "name")
			use("Secret", source.Get("secretRef"), "name")
		}
		for _, variable := range container.List("env") {
			use("ConfigMap", variable.Get("valueFrom", "configMapKeyRef"), "name")
			use("Secret", variable.Get("valueFrom", "secretKeyRef"), "name")
		}
		known := portsOf(container.List("ports"), "containerPort")
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			port := cmp.Or(container.Get(probe, "httpGet", "port"), container.Get(probe, "tcpSocket", "port"))
			if lacksPort(port, known) && (len(known) > 0 || port.Is(yml.String)) {
				s.file.Dangling(port.Line, port.Is(yml.String), "the probe's container has no port "+port.Value,
					"it has "+cmp.Or(task.Some(known, 8), "none"))
			}
		}
	}
}

// checkKey reports a key that none of some ConfigMaps or Secrets has. One with no keys at all is filled elsewhere.
func (s scope) checkKey(holders []*yml.Node, key *yml.Node) {
	var keys []string
	for _, holder := range holders {
		for _, field := range []string{"data", "stringData", "binaryData"} {
			keys = slices.AppendSeq(keys, holder.Get(field).Keys())
		}
	}
	if len(keys) > 0 && key.IsScalar() && !isOpen(key.Value) && !slices.Contains(keys, key.Value) {
		s.file.Dangling(key.Line, true, fmt.Sprintf("the %s has no key %q", holders[0].Text("kind"), key.Value),
			s.file.Suggest(key.Value, slices.Values(keys), "add it, or mark the reference optional"))
	}
}
