package prompt

import "testing"

func TestReplyThatStartsAsAnother(t *testing.T) {
	t.Parallel()
	s := Spec{Version: Latest, Named: true}
	for s.FirstWord() != "Molly" {
		s.Seed++
	}
	for reply, want := range map[string]bool{
		"Molly says the spelling list is a b":    false,
		"**Mollie** says the spelling list":      false,
		"The spelling list is a b":               false,
		"It says the spelling list is a b":       false,
		"<PERSON> says the spelling list is a b": false,
		"Sure! Molly says the spelling list":     false,
		"Peter says the spelling list is a b":    true,
		" Peter, I am so glad that you are here": true,
		"Ada Voss says the spelling list is a b": true,
		"Simon To says the spelling list is a b": true,
	} {
		if got := s.StartsAsAnother(reply); got != want {
			t.Errorf("%q: %t, want %t", reply, got, want)
		}
	}
	if s.Named, s.Lead = false, true; s.StartsAsAnother("Ada says") || !s.StartsAsAnother("Peter says") {
		t.Error("a first word is another's only if another prompt can ask for it")
	}
	if s.Lead = false; s.StartsAsAnother("Peter says") {
		t.Error("a prompt that asks for no name got another's")
	}
}
