package marker

import "strings"

const wordLen = 5

// vocabulary spells one byte per word. Every word has five letters and, after a
// space, is one token in the common tokenisers, so all markers are the same size.
// No word can be read across the join of two others, so spaces carry no meaning.
//
// The order is part of the codec: changing it needs a new Version.
var vocabulary = [256]string(strings.Fields(`
	aisle album algae amber angel ankle apple arena aroma arrow bacon badge basil basin beach beard
	bench blend bloom board booth brass brave bread brick broth brown brush bunch cabin cable camel
	canal candy cargo chair chalk charm chart cheek cheer chess chest chick choir chord cliff cloak
	clock cloth cloud clown cocoa comet comic coral couch craft crane cream creek crisp crown crust
	curly curve dairy dance diary dough drama dream dress drift eager eagle elbow fancy feast fence
	ferry fiber field flame flask fleet flock floor flour frame fresh frost fruit fuzzy giant glass
	globe glove grace grape graph grass green grill guest happy hedge hobby honey horse hotel house
	jelly jewel juice lever linen lobby lodge lucky lunar lunch magic march marsh mayor medal motor
	mouse movie mural music north novel nurse ocean olive onion orbit paint panel paper pasta patch
	peace pedal penny photo piano pilot pixel pizza plant polar pouch prism prize proud pupil puppy
	purse queen quest quiet radar radio ranch rider ridge river robot rocky royal rugby ruler salad
	sandy sauce scale scent scout shade shape shark sheep sheet shelf shell shiny shirt shore skate
	skirt sleep slice slide slope smile snack snake solar south spark spoon sport spray squad stage
	stair stamp stone stool storm stove straw sugar sunny sweet swift swing syrup tempo thumb tiger
	timer toast tooth towel tower track trail tribe trout truck trunk tutor twist uncle valve vapor
	vault venue video vinyl vivid vocal voice wagon waist watch water whale wheat wheel white wrist
`))

// A packed word holds five letters in five bits each, first letter highest.
const (
	letterBits = 5
	packedMask = 1<<(letterBits*wordLen) - 1
	tableBits  = 12
)

// table is an open-addressed set of packed<<8|index. It is sparse enough that
// nearly every look-up ends at its first, empty slot.
var table = func() (t [1 << tableBits]uint64) {
	for index, word := range vocabulary {
		var packed uint32
		for _, r := range word {
			packed = packed<<letterBits | letter(r)
		}
		slot := firstSlot(packed)
		for t[slot] != 0 {
			slot = (slot + 1) % len(t)
		}
		t[slot] = uint64(packed)<<8 | uint64(index)
	}
	return t
}()

func firstSlot(packed uint32) int { return int(packed * 0x9e3779b1 >> (32 - tableBits)) }

func lookUp(packed uint32) (index byte, ok bool) {
	for slot := firstSlot(packed); table[slot] != 0; slot = (slot + 1) % len(table) {
		if table[slot]>>8 == uint64(packed) {
			return byte(table[slot]), true
		}
	}
	return 0, false
}
