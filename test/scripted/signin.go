package scripted

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Each method here has the server take only requests that are signed for a cloud, and returns the variables with
// which a user has dummy credentials for that. They keep the cloud's SDK on loopback, and from instance metadata.

// Secret is the part of each cloud's dummy credentials that must stay with the user.
const Secret = "dummy-cloud-secret"

// Project is the user's at Google Cloud, and Region theirs there and at AWS.
const (
	Project = "dummy-project"
	Region  = "eu-west-1"
)

const accessToken = "dummy-access-token"

func (s *Server) admit(check func(r *http.Request, body string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.admits = check
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// InAWS wants requests to be signed with the keys of a profile.
func (s *Server) InAWS(t *testing.T) map[string]string {
	t.Helper()
	keys := aws.Credentials{AccessKeyID: "DUMMYKEYID", SecretAccessKey: Secret, SessionToken: "dummy-session"}
	s.admit(func(r *http.Request, body string) bool {
		signed := regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(r.Header.Get("Authorization"))
		at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		if signed == nil || err != nil {
			return false
		}
		again := r.Clone(r.Context())
		again.URL.Host, again.Header = r.Host, http.Header{}
		for name := range strings.SplitSeq(signed[1], ";") {
			if name != "host" && name != "content-length" {
				again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
			}
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
		return v4.NewSigner().SignHTTP(r.Context(), keys, again, digest, "bedrock", Region, at) == nil &&
			again.Header.Get("Authorization") == r.Header.Get("Authorization")
	})
	return map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "work", "ANTHROPIC_BEDROCK_BASE_URL": s.URL,
		"AWS_CONFIG_FILE": writeFile(t, "[profile work]\nregion = "+Region+"\n"),
		"AWS_SHARED_CREDENTIALS_FILE": writeFile(t, fmt.Sprintf(
			"[work]\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n",
			keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)),
	}
}

func grant(w http.ResponseWriter, allowed bool) {
	w.Header().Set("Content-Type", "application/json")
	if !allowed {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	fmt.Fprint(w, `{"access_token":"`+accessToken+`","token_type":"Bearer","expires_in":3600}`)
}

// InGoogleCloud wants the token that a login of gcloud's is exchanged for, and the project in each path.
func (s *Server) InGoogleCloud(t *testing.T) map[string]string {
	t.Helper()
	signIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			t.Errorf("instance metadata was asked for: %s", r.URL)
		}
		grant(w, r.FormValue("refresh_token") == Secret)
	}))
	t.Cleanup(signIn.Close)
	inProject := regexp.MustCompile(`^/v1(beta1)?/projects/` + Project + "/locations/" + Region + "/publishers/")
	s.admit(func(r *http.Request, _ string) bool {
		return r.Header.Get("Authorization") == "Bearer "+accessToken && r.Header.Get("X-Goog-Api-Key") == "" &&
			r.Header.Get("X-Goog-User-Project") == Project && inProject.MatchString(r.URL.Path)
	})
	return map[string]string{
		"GCE_METADATA_HOST": strings.TrimPrefix(signIn.URL, "http://"), "METADATA_SERVER_DETECTION": "none",
		"GOOGLE_CLOUD_PROJECT": Project, "GOOGLE_CLOUD_LOCATION": Region, "GOOGLE_VERTEX_BASE_URL": s.URL,
		"ANTHROPIC_VERTEX_PROJECT_ID": Project, "CLOUD_ML_REGION": Region, "ANTHROPIC_VERTEX_BASE_URL": s.URL + "/v1",
		"GOOGLE_APPLICATION_CREDENTIALS": writeFile(t, fmt.Sprintf(
			`{"type":"authorized_user","client_id":"dummy","client_secret":"dummy","refresh_token":%q,`+
				`"token_uri":%q,"quota_project_id":%q}`, Secret, signIn.URL+"/token", Project)),
	}
}

// InAzure wants the token that a service principal gets for Azure OpenAI.
func (s *Server) InAzure(t *testing.T) map[string]string {
	t.Helper()
	return s.withEntra(t, "https://cognitiveservices.azure.com/.default")
}

// InFoundry wants the one for Foundry.
func (s *Server) InFoundry(t *testing.T) map[string]string {
	t.Helper()
	return s.withEntra(t, "https://ai.azure.com/.default")
}

func (s *Server) withEntra(t *testing.T, scope string) map[string]string {
	t.Helper()
	signIn := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/openid-configuration") {
			fmt.Fprintf(w,
				`{"issuer":"%[1]s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token"}`,
				"https://"+r.Host+"/adfs")
			return
		}
		grant(w, r.FormValue("client_secret") == Secret && strings.Contains(r.FormValue("scope"), scope))
	}))
	t.Cleanup(signIn.Close)
	s.admit(func(r *http.Request, _ string) bool {
		return r.Header.Get("Authorization") == "Bearer "+accessToken && r.Header.Get("X-Api-Key") == ""
	})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signIn.Certificate().Raw})
	return map[string]string{
		// With any other tenant, the SDK would ask Microsoft about the host that signs in.
		"AZURE_TENANT_ID": "adfs", "AZURE_AUTHORITY_HOST": signIn.URL,
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential", // This leaves out a managed identity.
		"AZURE_CLIENT_ID":         "dummy", "AZURE_CLIENT_SECRET": Secret,
		"NODE_EXTRA_CA_CERTS":   writeFile(t, string(authority)),
		"AZURE_OPENAI_ENDPOINT": s.URL, "ANTHROPIC_FOUNDRY_BASE_URL": s.URL + "/anthropic",
	}
}
