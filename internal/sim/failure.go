package sim

import (
	"fmt"
	"net/http"
)

type failureKind int

const (
	invalid failureKind = iota
	unsupported
	unauthorized
	notFound
	tooLarge
	shielded
	overWindow
	overPool // The prompt fits the window but not the running pool.
)

// A failure is a refused request, which each API words in its own way.
type failure struct {
	kind    failureKind
	status  int
	message string // Empty for overWindow and overPool, which have the counts.
	param   string
	code    string // OpenAI's, where the kind does not settle it.

	prompt, allowance, limit int
}

func (f *failure) tooLong() bool { return f.kind == overWindow || f.kind == overPool }

func invalidf(param, format string, args ...any) *failure {
	return &failure{kind: invalid, status: http.StatusBadRequest, param: param, message: fmt.Sprintf(format, args...)}
}

func notFoundf(format string, args ...any) *failure {
	return &failure{kind: notFound, status: http.StatusNotFound, message: fmt.Sprintf(format, args...)}
}

func missing(param string) *failure {
	return invalidf(param, "Missing required parameter: '%s'.", param)
}

// orNull turns an empty string into JSON's null.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// openAIError words f as OpenAI does.
func openAIError(f *failure) object {
	message, param, code := f.message, f.param, f.code
	switch {
	case f.kind == unauthorized:
		message, code = "Incorrect API key provided.", "invalid_api_key"
	case f.tooLong():
		param, code = "messages", "context_length_exceeded"
		message = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. "+
			"Please reduce the length of the messages.", f.limit, f.prompt)
		if f.allowance > 0 {
			message = fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens "+
				"(%d in the messages, %d in the completion). Please reduce the length of the messages or completion.",
				f.limit, f.prompt+f.allowance, f.prompt, f.allowance)
		}
	}
	return object{"error": object{"message": message, "type": "invalid_request_error", "param": orNull(param), "code": orNull(code)}}
}

// engineError words f as the engine does on its OpenAI-compatible routes.
func engineError(engine string, f *failure) (int, object) {
	switch {
	case engine == workersAI:
		return workersError(f)
	case engine == azure && f.kind == unauthorized:
		return f.status, azureError(f, "Access denied due to invalid subscription key or wrong API endpoint.")
	case engine == azure && f.kind == notFound:
		return f.status, azureError(f, f.message)
	case f.kind == unsupported:
	case f.kind == unauthorized && (engine == SGLang || engine == VLLM):
		return f.status, object{"error": "Unauthorized"}
	case engine == SGLang:
		return f.status, object{"object": "error", "message": sglangMessage(f), "type": pythonErrorType(f), "param": nil, "code": f.status}
	case engine == VLLM:
		message := dig(openAIError(f), "error", "message")
		return f.status, object{"error": object{"message": message, "type": pythonErrorType(f), "param": nil, "code": f.status}}
	case engine == LlamaCpp && f.kind == unauthorized:
		return f.status, object{"error": object{"code": f.status, "message": "Invalid API Key", "type": "authentication_error"}}
	case engine == LlamaCpp && f.tooLong():
		return f.status, object{"error": object{
			"code": f.status, "type": "exceed_context_size_error", "n_prompt_tokens": f.prompt, "n_ctx": f.limit,
			"message": fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", f.prompt, f.limit),
		}}
	case engine == TGI && f.tooLong():
		return http.StatusUnprocessableEntity, object{"error": tgiMessage(f), "error_type": "validation"}
	}
	return f.status, openAIError(f)
}

func pythonErrorType(f *failure) string {
	if f.kind == notFound {
		return "NotFoundError"
	}
	return "BadRequestError"
}

func sglangMessage(f *failure) string {
	switch {
	case f.kind == overPool:
		return fmt.Sprintf("Input length (%d tokens) exceeds the maximum allowed length (%d tokens). "+
			"Use a shorter input or enable --allow-auto-truncate.", f.prompt, f.limit)
	case f.kind == overWindow && f.allowance > 0:
		return fmt.Sprintf("Requested token count exceeds the model's maximum context length of %d tokens. "+
			"You requested a total of %d tokens: %d tokens from the input messages and %d tokens for the completion. "+
			"Please reduce the number of tokens in the input messages or the completion to fit within the limit.",
			f.limit, f.prompt+f.allowance, f.prompt, f.allowance)
	case f.kind == overWindow:
		return fmt.Sprintf("The input (%d tokens) is longer than the model's context length (%d tokens).", f.prompt, f.limit)
	default:
		return f.message
	}
}

func tgiMessage(f *failure) string {
	if f.allowance > 0 {
		return fmt.Sprintf("Input validation error: `inputs` tokens + `max_new_tokens` must be <= %d. "+
			"Given: %d `inputs` tokens and %d `max_new_tokens`", f.limit, f.prompt, f.allowance)
	}
	return fmt.Sprintf("Input validation error: `inputs` must have less than %d tokens. Given: %d", f.limit, f.prompt)
}
