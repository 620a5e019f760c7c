package outside

import (
	"encoding/json"
	"testing"

	"temper/internal/scan"
)

// Trivy's database cannot be had without the network, so this report is written from its documentation.
func TestTrivysVulnerabilities(t *testing.T) {
	const text = `{"Results": [{"Target": "api/go.mod", "Vulnerabilities": [{"VulnerabilityID": "CVE-2030-1", ` +
		`"VendorIDs": ["GHSA-x"], "PkgName": "p",
		"InstalledVersion": "1.0", "FixedVersion": "1.1", "Severity": "CRITICAL", "Title": "Overflow", "CVSS": ` +
		`{"nvd": {"V3Score": 9.8}}}]}]}`
	var report trivyReport
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	if f := report.findings()[0]; f.Severity != scan.Critical ||
		f.CVE != "CVE-2030-1" || f.CVSS != 9.8 || f.File != "api/go.mod" || f.Recommendation != "upgrade p to 1.1" {
		t.Errorf("%+v", f)
	}
}
