package cloudstack

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	redacted     = "[redacted]"
	maxErrorText = 1024
	// Replacing anything shorter would mangle ordinary words.
	minSecretLength = 6
)

var (
	secretParameter = regexp.MustCompile(`(?i)\b(apikey|secretkey|signature|userdata)(["']?(?:=|\s*:\s*| value=)["']?)[\w+/%=-]{6,}`)
	// A failed job may quote user data that this process never saw.
	encodedBlob = regexp.MustCompile(`[A-Za-z0-9+/%]{64,}={0,2}`)
	timestamp   = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`)
	retryDelay  = regexp.MustCompile(`(?i)retry after \[?(\d{1,9})\]? ?ms`)
)

// redact makes a server's text fit for a condition: free of secrets, the same
// from one retry to the next, on one line and of bounded length.
func redact(text string, secrets ...string) string {
	for _, s := range secrets {
		if len(s) >= minSecretLength {
			text = strings.ReplaceAll(text, s, redacted)
			text = strings.ReplaceAll(text, url.QueryEscape(s), redacted)
		}
	}
	text = secretParameter.ReplaceAllString(text, "${1}${2}"+redacted)
	text = encodedBlob.ReplaceAllString(text, redacted)
	text = timestamp.ReplaceAllString(text, "[time]")
	text = retryDelay.ReplaceAllString(text, "retry later")
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxErrorText {
		text = text[:maxErrorText] + "..."
	}
	return strings.ToValidUTF8(text, "")
}

// retryAfter reads the delay that a 429 asks for, in its text or its header.
func retryAfter(text, header string) time.Duration {
	if m := retryDelay.FindStringSubmatch(text); m != nil {
		ms, _ := strconv.Atoi(m[1])
		return time.Duration(ms) * time.Millisecond
	}
	if seconds, err := strconv.ParseUint(header, 10, 16); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return time.Second
}
