package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// validators checks one copy of the sample project with each real program that works offline.
const validators = `actionlint -shellcheck= .github/workflows/ci.yml
(cd infra && tofu validate)
kubectl annotate --local a=b -o name -f k8s/web.yaml
helm lint chart
ansible-playbook --syntax-check -i localhost, ansible/site.yml
docker-compose config --quiet
nginx -t -e stderr -p . -c whole 2>&1 | grep 'syntax is ok'
make -n
promtool check config prometheus/prometheus.yml
promtool check rules prometheus/alerts.yml
systemd-analyze verify --man=no systemd/*`

// linting times temper lint on a repository of every format, beside the formats' own programs run in turn.
func linting(ctx context.Context, l *lab) (table, error) {
	sample, err := txtar.ParseFile(filepath.Join(l.source, "test", "lint", "testdata", "valid.txtar"))
	if err != nil {
		return nil, err
	}
	t := table{
		{
			"Config files", "temper lint --no-tools", "Their own programs, in turn", "Faster by",
		},
	}
	for _, copies := range []int{1, 10} {
		d, err := l.newSubject(ctx, l.temper(), smallRepo)
		if err != nil {
			return nil, err
		}
		for i := range copies {
			for _, file := range sample.Files {
				name := filepath.Join(d.repo, fmt.Sprint("service", i), file.Name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
					os.WriteFile(name, file.Data, 0o644)); err != nil {
					return nil, err
				}
			}
		}
		inEach := func(script string) []string {
			return []string{
				"sh", "-ec", `export PATH="$1:$PATH" LANG=C.UTF-8 KUBECONFIG=/dev/null; for d in service*; do cd $d; ` +
					script + "\ncd ..; done",
				"sh", filepath.Join(l.source, ".tools", "validators", "bin"),
			}
		}
		temporaries := strings.Join([]string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi", ""}, "_temp_path .; ")
		setUp := "(cd infra && tofu get); echo 'pid nginx.pid; events {} http { access_log off; " +
			temporaries + "include nginx/shop.conf; }' >whole"
		if err := finish(d.command(ctx, inEach(setUp)...), nil); err != nil {
			return nil, err
		}
		var samples [2][]float64
		for range max(l.rounds/copies, min(l.rounds, 3)) {
			for i, argv := range [][]string{{d.program[0], "lint", "--no-tools"}, inEach(validators)} {
				start := time.Now()
				if err := finish(d.command(ctx, argv...), nil); err != nil {
					return nil, err
				}
				samples[i] = append(samples[i], milliseconds(time.Since(start)))
			}
		}
		ours, theirs := median(samples[0]), median(samples[1])
		t = append(t, []string{
			fmt.Sprint(copies * len(sample.Files)), figure(ours, "ms"), figure(theirs, "ms"),
			fmt.Sprintf("%.0fx", theirs/ours),
		})
	}
	return t, nil
}
