package setup

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
)

// miss is a failure that another API might not have. Of several, the operator is told
// of the first with the most proof.
type miss struct {
	error
	proof proof
}

// proof is how much shows that a guess had the right API.
type proof int

const (
	noProof proof = iota
	routeExists
	modelsListed
)

// missOr leaves room for another guess, unless the request failed in a way that has nothing to do with its API.
func missOr(err error, r canary.Receipt, listed bool) error {
	switch {
	case endpoint.Filtered(r), !slices.Contains([]canary.Status{"", canary.Rejected, canary.Malformed, canary.Unauthorized}, r.Status):
		return err
	case listed && !noSuchRoute(r):
		return &miss{err, modelsListed + routeExists}
	case listed:
		return &miss{err, modelsListed}
	case r.Status != "" && !noSuchRoute(r):
		return &miss{err, routeExists}
	}
	return &miss{err, noProof}
}

func noSuchRoute(r canary.Receipt) bool {
	return r.Status == canary.Malformed || r.HTTPStatus == http.StatusNotFound || r.HTTPStatus == http.StatusMethodNotAllowed
}

// unlisted words a failure to find a model.
func unlisted(t canary.Target, cause error) error {
	var r canary.Receipt
	if failed, ok := errors.AsType[*endpoint.ListError](cause); ok {
		r = failed.Receipt
	}
	var err error
	switch {
	case !endpoint.ListsModels(t.API):
		err = fmt.Errorf("--model: is missing, and %s has no list of models to take one from; give the model's or the deployment's name", t.API)
	case r.Status == canary.Unauthorized:
		err = fmt.Errorf("--key: no key was let in to list the models. %s If they may not list models, give --model", endpoint.Explain(r))
	case r.Status == canary.Rejected, r.Status == "":
		err = fmt.Errorf("--url: no models were found at %s: %w.\nCheck the address, or give --model if the endpoint lists none", t.URL, cause)
	default:
		err = fmt.Errorf("--url: %s", endpoint.Explain(r))
	}
	return missOr(err, r, false)
}

// unanswered words the failure of the probe of the tenant at that position.
func unanswered(t canary.Target, position int, r canary.Receipt, models []string) error {
	flag, more := "--url", ""
	switch {
	case r.Status == canary.Unauthorized, r.Status == canary.OutOfQuota, r.Status == canary.Throttled,
		r.Status == canary.Rejected && position > 0, endpoint.Filtered(r):
		flag = fmt.Sprintf("--key number %d", position+1)
	case r.Status != canary.Rejected:
	case len(models) > 1 || len(models) == 1 && models[0] != t.Model:
		flag, more = "--model", "\nThe endpoint lists "+some(models)+"."
	case len(models) == 1:
		flag = "--url or --api"
	default:
		flag = "--url or --model"
	}
	err := fmt.Errorf("%s: %s got no answer from model %s at %s, as %s.\n%s%s", flag, t.Tenants[position].Name, t.Model, t.URL, t.API, endpoint.Explain(r), more)
	if position > 0 {
		return err // The first tenant has proved the API.
	}
	return missOr(err, r, len(models) > 0)
}

// mostNamed is how many models a message or a comment names.
const mostNamed = 10

func some(models []string) string {
	text := strings.Join(models[:min(len(models), mostNamed)], ", ")
	if more := len(models) - mostNamed; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
