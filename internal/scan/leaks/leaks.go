// Package leaks is the built-in scanner for secrets. Package secret finds them, and this one rates and words them.
package leaks

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"temper/internal/scan"
	"temper/internal/secret"
)

// Scanner returns the scanner.
func Scanner() scan.Scanner {
	return scan.Scanner{
		Name: "temper-secrets", Covers: []scan.Category{scan.Secrets}, Select: scan.All, Scan: scanFiles,
	}
}

func scanFiles(ctx context.Context, t *scan.Target, paths []string) (scan.Result, error) {
	var result scan.Result
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(paths, 64) {
		group.Go(func() error {
			var buffer bytes.Buffer
			for _, name := range batch {
				found, err := scanFile(ctx, t, name, &buffer)
				mu.Lock()
				result.Findings = append(result.Findings, found...)
				if err != nil {
					result.Unfinished = append(result.Unfinished, scan.Unfinished{File: name, Reason: err.Error()})
				}
				mu.Unlock()
			}
			return context.Cause(ctx)
		})
	}
	err := group.Wait()
	return result, err
}

// A file of any size is read in pieces. Each is searched with a margin of its neighbours', which no secret outgrows.
const (
	pieceSize = 8 << 20
	margin    = 128 << 10
)

// scanFile returns the secrets in a file, and none for a file that is not text.
func scanFile(ctx context.Context, t *scan.Target, name string, buffer *bytes.Buffer) ([]scan.Finding, error) {
	file, err := t.Open(name)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if head, _ := text.Peek(text.Size()); bytes.IndexByte(head, 0) >= 0 {
		return nil, nil
	}
	var findings []scan.Finding
	buffer.Reset()
	for from, linesBefore := 0, 0; ctx.Err() == nil; from = margin {
		read, err := buffer.ReadFrom(io.LimitReader(text, pieceSize))
		if err != nil {
			return findings, err
		}
		to := buffer.Len()
		if read == pieceSize {
			to -= margin
		}
		for _, match := range secret.Find(name, buffer.String()) {
			if from <= match.Start && match.Start < to && !match.Allowed {
				findings = append(findings, finding(name, linesBefore+match.Line, match))
			}
		}
		if read < pieceSize {
			break
		}
		linesBefore += bytes.Count(buffer.Next(to-margin), []byte("\n"))
	}
	return findings, nil
}

func finding(name string, line int, match secret.Match) scan.Finding {
	f := scan.Finding{
		Severity: severity(match), Rule: match.Rule, File: name, Line: line, Offset: match.Start, CWE: "CWE-798",
		Message: words(match),
		Recommendation: "revoke it, as it stays in the history, " +
			"and read the new one from the environment or a secret store",
	}
	// Neither the message nor the id may let a short password be guessed.
	if len(match.Value) >= 20 && !match.Loose {
		f.Subject = fmt.Sprintf("%x", sha256.Sum256([]byte(match.Value)))
		if match.Rule != secret.PrivateKey {
			f.Message += " that starts with " + match.Value[:4]
		}
	}
	return f
}
