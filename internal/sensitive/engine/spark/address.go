package spark

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/message"
)

const defaultPort = "15002"

// An endpoint is where a server is, and how to speak to it.
type endpoint struct {
	hostPort string
	secure   bool
	user     string
	agent    string
	headers  map[string]string // sent with every request, the token among them
}

// parseAddress reads sc://host:port/;name=value;… as PySpark does. Spark's Go client
// ignores use_ssl, drops a token that holds an =, and quotes the address in its errors.
func parseAddress(address string) (endpoint, error) {
	malformed := message.WithRemedy(errors.New("the Spark address is not valid"),
		"Write it as sc://host:15002 or sc://host:15002/;use_ssl=true;token=…, and percent-encode any ; or %% within a value. The token may also be in SPARK_CONNECT_AUTHENTICATE_TOKEN.")
	parts := regexp.MustCompile(`^sc://(?:([\w.-]+)|\[([0-9a-fA-F:.]+)\])(?::(\d+))?(?:/(?:;(.*))?)?$`).FindStringSubmatch(address)
	if parts == nil {
		return endpoint{}, malformed
	}
	host, port := parts[1]+parts[2], cmp.Or(parts[3], defaultPort)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return endpoint{}, malformed
	}
	e := endpoint{hostPort: net.JoinHostPort(host, port), user: cmp.Or(os.Getenv("USER"), "moraine"), agent: "moraine", headers: map[string]string{}}
	token, useSSL := os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN"), ""
	for parameter := range strings.FieldsFuncSeq(parts[4], func(r rune) bool { return r == ';' }) {
		name, escaped, paired := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		if !paired || err != nil {
			return endpoint{}, malformed
		}
		name = strings.ToLower(name)
		switch name {
		case "token":
			token = value
		case "use_ssl":
			useSSL = strings.ToLower(value)
		case "user_id":
			e.user = value
		case "user_agent":
			e.agent = value
		case "session_id":
			return endpoint{}, message.WithRemedy(errors.New("the Spark address names a session"),
				"Moraine changes its session's settings and then ends it, so it needs its own. Remove session_id.")
		default:
			e.headers[name] = value
		}
	}
	if token != "" {
		e.headers["authorization"] = "Bearer " + token
	}
	header := regexp.MustCompile(`^[a-z0-9_.-]+\n[ -~]*$`)
	for name, value := range e.headers {
		if !header.MatchString(name + "\n" + value) {
			return endpoint{}, malformed
		}
	}
	needsTLS := e.headers["authorization"] != "" && !isLoopback(host)
	switch useSSL {
	case "", "true":
		e.secure = useSSL == "true" || needsTLS
	case "false":
		if needsTLS {
			return endpoint{}, message.WithRemedy(errors.New("a token is not sent to another machine without TLS"), "Remove use_ssl=false from the Spark address.")
		}
	default:
		return endpoint{}, malformed
	}
	return e, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
