package cloudstack

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Servers may refuse an expiry over 15 minutes ahead. Ten leaves room for a
// clock that is off in either direction.
const signatureLifetime = 10 * time.Minute

type keyPair struct{ api, secret string }

// javaEscaper turns Go's query escaping into the one that the server signs.
var javaEscaper = strings.NewReplacer("+", "%20", "%2A", "*", "~", "%7E")

// sign returns a copy of params with the key, an expiry and the signature.
func sign(params url.Values, keys keyPair, now time.Time) url.Values {
	signed := maps.Clone(params)
	signed.Del("signature")
	signed.Set("apiKey", keys.api)
	signed.Set("response", "json")
	signed.Set("signatureversion", "3")
	signed.Set("expires", now.UTC().Add(signatureLifetime).Format(time.RFC3339))

	pairs := make([]string, 0, len(signed))
	for _, name := range slices.Sorted(maps.Keys(signed)) {
		pairs = append(pairs, name+"="+javaEscaper.Replace(url.QueryEscape(signed.Get(name))))
	}
	mac := hmac.New(sha1.New, []byte(keys.secret))
	mac.Write([]byte(strings.ToLower(strings.Join(pairs, "&"))))
	signed.Set("signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return signed
}
