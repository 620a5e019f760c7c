package scan

// Words names the category for people.
func (c Category) Words() string {
	return map[Category]string{
		Secrets: "secrets", Code: "code", Dependency: "dependencies", IaC: "configuration",
		License: "licences", SBOM: "bill of materials",
	}[c]
}
