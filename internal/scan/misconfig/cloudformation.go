package misconfig

import (
	"cmp"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/cloudformation"
	"temper/internal/lint/yml"
)

// A stack is a CloudFormation template.
type stack struct{ *yml.Node }

// value returns what is written out, or the default of the parameter that is named.
func (s stack) value(n *yml.Node) string {
	switch {
	case n == nil || n.Tag != "" && n.Tag != "!Ref":
		return ""
	case n.Tag == "!Ref" || n.Has("Ref"):
		return s.Text("Parameters", cmp.Or(n.Text("Ref"), n.Value), "Default")
	}
	return n.Text()
}

// having returns the line of the first of the keys that has one of the values, or 0.
func (s stack) having(n *yml.Node, keys []string, values ...string) int {
	for _, key := range keys {
		if slices.Contains(values, strings.ToLower(s.value(n.Get(key)))) {
			return n.At(key)
		}
	}
	return 0
}

func cloudFormation(f *lint.File) {
	templates, _ := cloudformation.Parse(f)
	for _, document := range templates {
		for _, entry := range document.Entries("Resources") {
			stack{document}.judge(resource{f, entry.Key}, entry.Value.Text("Type"), entry.Value.Get("Properties"))
		}
	}
}

func (s stack) judge(r resource, kind string, properties *yml.Node) {
	ingress := func(rule *yml.Node) {
		r.ingress(s.having(rule, []string{"CidrIp", "CidrIpv6"}, "0.0.0.0/0", "::/0"), s.value(rule.Get("IpProtocol")),
			s.value(rule.Get("FromPort")), s.value(rule.Get("ToPort")))
	}
	if strings.HasPrefix(kind, "AWS::IAM::") || kind == "AWS::SSO::PermissionSet" {
		r.grants(properties)
	}
	switch kind {
	case "AWS::S3::Bucket":
		r.publicBucket(s.having(properties, []string{"AccessControl"}, "publicread", "publicreadwrite",
			"authenticatedread"))
		r.unblocked(s.having(properties.Get("PublicAccessBlockConfiguration"),
			[]string{"BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"}, "false"))
	case "AWS::S3::BucketPolicy":
		for _, statement := range properties.OneOrMore("PolicyDocument", "Statement") {
			principals := slices.Concat(statement.OneOrMore("Principal"), statement.OneOrMore("Principal", "AWS"))
			if statement.Text("Effect") == "Allow" && !statement.Has("Condition") &&
				slices.ContainsFunc(principals, func(n *yml.Node) bool { return n.Text() == "*" }) {
				r.publicBucket(statement.At("Principal"))
			}
		}
	case "AWS::RDS::DBInstance", "AWS::RDS::DBCluster", "AWS::Redshift::Cluster":
		r.publicDatabase(s.having(properties, []string{"PubliclyAccessible"}, "true"))
	case "AWS::EC2::SecurityGroupIngress":
		ingress(properties)
	case "AWS::EC2::SecurityGroup":
		for _, rule := range properties.OneOrMore("SecurityGroupIngress") {
			ingress(rule)
		}
	}
}
