package sim

// How each API writes odds is in this file.

// oddsFor returns the reply's odds for the first text that is sent, and nil for any other.
func (x *exchange) oddsFor(text string) *odds {
	if text == "" || x.oddsSent {
		return nil
	}
	x.oddsSent = true
	return x.out.odds
}

func (c candidate) entry() object {
	bytes := []int{}
	for _, b := range []byte(c.token) {
		bytes = append(bytes, int(b))
	}
	return object{"token": c.token, "logprob": c.logprob, "bytes": bytes}
}

// list is the form of chat, Responses and Ollama. It is empty for nil odds.
func (o *odds) list() []object {
	if o == nil {
		return []object{}
	}
	top := []object{}
	for _, c := range o.top {
		top = append(top, c.entry())
	}
	first := o.said.entry()
	first["top_logprobs"] = top
	return []object{first}
}

func (o *odds) forChat() any {
	if o == nil {
		return nil
	}
	return object{"content": o.list(), "refusal": nil}
}

func (o *odds) forCompletions() any {
	if o == nil {
		return nil
	}
	top := object{}
	for _, c := range o.top {
		top[c.token] = c.logprob
	}
	return object{
		"tokens": []string{o.said.token}, "token_logprobs": []float64{o.said.logprob},
		"top_logprobs": []object{top}, "text_offset": []int{0},
	}
}

func (o *odds) forGemini() object {
	write := func(candidates ...candidate) []object {
		list := []object{}
		for _, c := range candidates {
			list = append(list, object{"token": c.token, "logProbability": c.logprob})
		}
		return list
	}
	return object{"topCandidates": []object{{"candidates": write(o.top...)}}, "chosenCandidates": write(o.said)}
}
