BEGIN TRANSACTION;
CREATE TABLE accounts (
	name VARCHAR NOT NULL, 
	owner VARCHAR, 
	state VARCHAR NOT NULL, 
	detail VARCHAR NOT NULL, 
	first_heard FLOAT, 
	heard_until FLOAT, 
	PRIMARY KEY (name)
);
INSERT INTO "accounts" VALUES('web','6c88v8cyr0up','connected','',1.79822008439410519604e+09,1.79822008439410519604e+09);
INSERT INTO "accounts" VALUES('telegram','6c88v8cyr0up','connecting','',1.79822008439410519604e+09,1.79822008439410519604e+09);
CREATE TABLE adaptations (
	call VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	trait VARCHAR NOT NULL, 
	delta FLOAT NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (call)
);
CREATE TABLE admissions (
	seed VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	admitted_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, person)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE approvals (
	id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	subject VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tool VARCHAR, 
	arguments TEXT NOT NULL, 
	request TEXT NOT NULL, 
	grounds TEXT NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	escalated_to VARCHAR, 
	requesters TEXT NOT NULL, 
	editor TEXT, 
	votes TEXT NOT NULL, 
	closed_by TEXT, 
	note VARCHAR, 
	outcome VARCHAR, 
	created_at FLOAT NOT NULL, 
	expires_at FLOAT, 
	due_at FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('shjf0h5vd0','call','pending',1,1,'b2c5983667c31f16128695f93b6b349428636f23e559213c776ef3d9219ac402','shop','shop telegram:-1002000000001','telegram:user:5000000003','refund','{"order":17,"amount":20.0}','{"requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","message":"please tag1x","link":"https://t.me/c/2000000001/4","speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"untrusted":false,"suspicious":false,"given_address":null}','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true,"composite":false}','shop',NULL,'[]',NULL,'[]',NULL,NULL,NULL,1.79822008439410519604e+09,1.79830648439410519597e+09,1.79830648439410519597e+09);
CREATE TABLE audit (
	seq INTEGER NOT NULL, 
	at VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	seed VARCHAR, 
	actor VARCHAR, 
	details TEXT NOT NULL, 
	text_hash VARCHAR, 
	previous VARCHAR NOT NULL, 
	hash VARCHAR NOT NULL, 
	signature VARCHAR NOT NULL, about VARCHAR, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,'2026-12-25T17:34:44.394Z','config.changed',NULL,NULL,'{"digest":"b08b3428991dafea4f24439c7b409b79e417d61ecae81ae6a415b4be58339128","seeds":["shop"]}',NULL,'0000000000000000000000000000000000000000000000000000000000000000','dcb8c5d7faf94362af422797b978cc75f2e05516aa5173d24256d99c44fe4988','2489fc6284fb51ef98c1a463d36bf4b18caf1580fb6d19ebd8137dd9f3fab9b6600b3d91c83bbe6e1237deea0c4f7b156bc36cf61585f7d33c2abdb3e385b90b',NULL);
INSERT INTO "audit" VALUES(2,'2026-12-25T17:34:44.394Z','message','shop','telegram:user:5000000003','{"turn":"qtb9pk5f2s8ajn7e","address":"telegram:-1002000000001"}','a187d7a5b3a11ad1786388cb289ae3a07c77112c5b8a973f69c5065ac68e72ac','dcb8c5d7faf94362af422797b978cc75f2e05516aa5173d24256d99c44fe4988','ca6d9605b634d275995e29ce07b1471ec0a993eb82f6fb37ff129b71cc53af88','f6e90b7f657013d6feebecdbbc0ca480aa985406f66d314ea88968506bed39392b2b44c8d1d80978f8ab2a8c0ff5b106bfe39e4a9349d17008b5aa0768941d0b','qtb9pk5f2s8ajn7e');
INSERT INTO "audit" VALUES(3,'2026-12-25T17:34:44.394Z','answer','shop',NULL,'{"turn":"qtb9pk5f2s8ajn7e","address":"telegram:-1002000000001"}','4740cfdc6f48d7c5d962df4faedd5b5758ab3b1463120675997bcf6d0802ed63','ca6d9605b634d275995e29ce07b1471ec0a993eb82f6fb37ff129b71cc53af88','c3bbc9f91fae953fd3d345504c2dfcdec32be8455aafec4ba21f97e2c37f064f','cb44ee1dad738263405765b11c78dc2f42c6ba2f27d65b07119d42feb01692a3b574494db36497fb39c07dbd3d2dfb50b4bae84a775f3d5ef7cf8e8c12ffe30d','qtb9pk5f2s8ajn7e');
INSERT INTO "audit" VALUES(4,'2026-12-25T17:34:44.394Z','message','shop','telegram:user:5000000003','{"turn":"vp49j5jtrguhdj5a","address":"telegram:-1002000000001"}','107e6b70a823fd4195984939823dc98d60674044a02b8fdbde440d6bd16ded03','c3bbc9f91fae953fd3d345504c2dfcdec32be8455aafec4ba21f97e2c37f064f','fd9aa9a5a8e8822aa2f5f47ae21261808312afe5da77ed6268c18f980e21b974','3888449347ad416774807bead676b1df05267cf1ded9f3d53005da1ebbe5bdc13d014982aa3745fc60bb3f148c3cbc1107068f7d47a3ec258373755cc173e403','vp49j5jtrguhdj5a');
INSERT INTO "audit" VALUES(5,'2026-12-25T17:34:44.394Z','verdict','shop','telegram:user:5000000003','{"call":"vp49j5jtrguhdj5a-0","tool":"refund","tier":3,"reasons":["It has the capability financial."]}','44791019f7c852a5089654dbd2e4e0874c9f4e6f28da736e160155ef58f1e2b8','fd9aa9a5a8e8822aa2f5f47ae21261808312afe5da77ed6268c18f980e21b974','03f509cd789d1c8ea7be6973b754e02f0494bd9571279aa38f79fca43443df38','da4ba8afb285e9902d8bf2d6f66eefc39fcfd8431c221537ae457d8cecafeb664e7f9a442fdbc3d3b95a6b120f698e03560f2db7ae1259a7142d60be49a43d0b','vp49j5jtrguhdj5a');
INSERT INTO "audit" VALUES(6,'2026-12-25T17:34:44.394Z','approval.opened','shop','telegram:user:5000000003','{"approval":"shjf0h5vd0","revision":1,"tool":"refund","kind":"call","reviewers":"shop"}','da85a3c74a579d686ceaf29c04d02f4632acc2cdab072656115a85fc18e9dd69','03f509cd789d1c8ea7be6973b754e02f0494bd9571279aa38f79fca43443df38','cb7282eb679edf4e612d556edc837bb55c33a9ac203d44bc2feb15a8a89ced26','f143745688755903cfcf73caa101762e15d5250d72f3ec5228a8a8118bcd9c6aba4c2abb537635ed7ff57e3cf9e7b90c611298d4c34bfc7bd8c033e74a50b30d','shjf0h5vd0');
CREATE TABLE audit_texts (
	seq INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	salt VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_texts" VALUES(2,'telegram:user:5000000003','e0b760b9e44994cb9816bdb65701f4cd','my cat is called Pickle tag0x');
INSERT INTO "audit_texts" VALUES(3,'telegram:user:5000000003','65d0450dfd485914309da467ed99e12f','{"outputId":"6c907df8-c5fc-449f-ac76-43c1701175b3","seedId":"shop","timestamp":"2026-12-25T17:34:44.394Z","content":"done tag0x","intentChain":[{"stepId":"7d2f4fb4-b12e-441e-86f1-b86f1b65d2d4","timestamp":"2026-12-25T17:34:44.394Z","action":"USER_INPUT","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"dde9f91f-309d-4f68-8b21-ab935032cd86","timestamp":"2026-12-25T17:34:44.394Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"patterns","securityFlags":[]},{"stepId":"33385d67-992d-4415-be29-ad1e24c2c5bf","timestamp":"2026-12-25T17:34:44.394Z","action":"FINAL_OUTPUT","inputHash":"","outputHash":"f6044ecb556e99477bcffe839d73da5589d05c0e9f5c4a9dc42a16a6d521c961","modelUsed":"openai/fake","securityFlags":[]}],"signature":"0164f9f6f7d785fbb1f2947b836ff4e9b1493775b412050da5f01ebe5103ce41","verificationHash":"d32eaa54978ca4749325eebaee7944b743f9339ca5aba9beb2da2ab46ae0b421"}');
INSERT INTO "audit_texts" VALUES(4,'telegram:user:5000000003','55f299876fbc4450fbeb36cb703753db','please tag1x');
INSERT INTO "audit_texts" VALUES(5,'telegram:user:5000000003','bb02431dad054d46dd1cd6acf2bb32e9','{"order": 17, "amount": 20.0}');
INSERT INTO "audit_texts" VALUES(6,'telegram:user:5000000003','9568cb326058d035b51f46046270a50f','{"order": 17, "amount": 20.0}');
CREATE TABLE calls (
	id VARCHAR NOT NULL, 
	turn VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	arguments TEXT NOT NULL, 
	tier INTEGER NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	grounds TEXT NOT NULL, 
	approval VARCHAR, 
	started_at FLOAT, 
	result TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "calls" VALUES('vp49j5jtrguhdj5a-0','vp49j5jtrguhdj5a','telegram:user:5000000003','refund','{"order":17,"amount":20.0}',3,'shop','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true,"composite":false}','shjf0h5vd0',NULL,NULL);
CREATE TABLE collections (
	name VARCHAR NOT NULL, 
	added INTEGER NOT NULL, 
	removed INTEGER NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE console_messages (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	from_person BOOLEAN NOT NULL, 
	content TEXT, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE conversations (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	account VARCHAR NOT NULL, 
	place TEXT NOT NULL, 
	counter INTEGER NOT NULL, 
	cleared INTEGER NOT NULL, 
	bot_streak INTEGER NOT NULL, 
	first_sent_at FLOAT NOT NULL, 
	last_sent_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "conversations" VALUES('shop telegram:-1002000000001','shop','telegram','{"channel":"-1002000000001","thread":null,"peer":null}',2,0,0,1798220104.0,1798220105.0);
CREATE TABLE documents (
	seed VARCHAR NOT NULL, 
	file VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	PRIMARY KEY (seed, file)
);
CREATE TABLE flags (
	seed VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	flagged_by VARCHAR NOT NULL, 
	flagged_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, tool)
);
CREATE TABLE forged_tools (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tenant VARCHAR, 
	conversation VARCHAR, 
	position INTEGER NOT NULL, 
	call VARCHAR, 
	origin VARCHAR NOT NULL, 
	definition TEXT NOT NULL, 
	verdicts TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	active BOOLEAN NOT NULL, 
	holder VARCHAR, 
	share VARCHAR, 
	uses INTEGER NOT NULL, 
	successes INTEGER NOT NULL, 
	seconds FLOAT NOT NULL, 
	last_used_at FLOAT, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE grants (
	id INTEGER NOT NULL, 
	conversation VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	rule VARCHAR NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	granted_by TEXT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE hook_deliveries (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name, "key")
);
CREATE TABLE imprints (
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, person, "key")
);
CREATE TABLE inbox (
	"key" VARCHAR NOT NULL, 
	received_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "inbox" VALUES('telegram -1002000000001 2',1.79822008439410519604e+09);
INSERT INTO "inbox" VALUES('telegram -1002000000001 4',1.79822008439410519604e+09);
CREATE TABLE memories (
	id VARCHAR NOT NULL, 
	collection VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	shelf VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	seed VARCHAR NOT NULL, 
	scope VARCHAR NOT NULL, 
	address VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	speakers TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	source VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	strength FLOAT NOT NULL, 
	recalled_at FLOAT, 
	mood TEXT, 
	drift FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE moods (
	conversation VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	valence FLOAT NOT NULL, 
	arousal FLOAT NOT NULL, 
	dominance FLOAT NOT NULL, 
	ticks INTEGER NOT NULL, 
	manner VARCHAR, 
	decayed_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, seed)
);
CREATE TABLE notes (
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "notes" VALUES('audit:public_key','6f5b34058158191e3d0c83eb6a32e4663fd582db91c78dba41270adc4c4ef75f');
INSERT INTO "notes" VALUES('config digest','b08b3428991dafea4f24439c7b409b79e417d61ecae81ae6a415b4be58339128');
CREATE TABLE observations (
	seed VARCHAR NOT NULL, 
	event VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	person VARCHAR, 
	at FLOAT NOT NULL, 
	urge FLOAT NOT NULL, 
	outcome VARCHAR NOT NULL, 
	turn VARCHAR, 
	ended_at FLOAT, 
	PRIMARY KEY (seed, event)
);
CREATE TABLE occurrences (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	due_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name, due_at)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	account VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	place TEXT NOT NULL, 
	topic VARCHAR, 
	seed VARCHAR, 
	person VARCHAR, 
	content TEXT NOT NULL, 
	draft BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	status VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	receipts TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	error VARCHAR, 
	asked_at FLOAT, 
	created_at FLOAT NOT NULL, 
	due_since FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:qtb9pk5f2s8ajn7e:1','shop','telegram:user:5000000003','{"kind":"reply","markdown":"done tag0x","links":null,"unfinished":false,"activity":null,"asked":{"message":"2","user":"5000000003"}}',0,1,'sent','dep7fvm8g4e3tfbc','[{"message":"3","digest":"20959853b4b3661b"}]',0,NULL,1.79822008439410519604e+09,1.79822008439410519604e+09,1.79822008439410519604e+09);
INSERT INTO "outbox" VALUES(2,'telegram','-1002000000002','{"channel":"-1002000000002","thread":null,"peer":null}','approval:shjf0h5vd0','shop','telegram:user:5000000003','{"kind":"card","title":"shop asks to run refund","tone":"waiting","summary":null,"arguments":[{"name":"order","value":"17","quoted":true,"link":null},{"name":"amount","value":"20.0","quoted":true,"link":null}],"context":[{"name":"Asked by","value":"ana (telegram:user:5000000003)","quoted":true,"link":null},{"name":"Their words","value":"please tag1x","quoted":true,"link":null},{"name":"In","value":"telegram:-1002000000001","quoted":false,"link":"https://t.me/c/2000000001/4"},{"name":"Why","value":"It has the capability financial.","quoted":false,"link":null},{"name":"Request","value":"shjf0h5vd0, from the seed shop","quoted":false,"link":null}],"status":"Waiting for shop · 0 of 1 votes · Expires Sat 26 Dec 17:34 UTC","buttons":[{"label":"Approve","value":"approve:shjf0h5vd0:1","style":"primary"},{"label":"Deny","value":"deny:shjf0h5vd0:1","style":"danger"},{"label":"Send back","value":"back:shjf0h5vd0:1","style":"plain"},{"label":"Edit","value":"edit:shjf0h5vd0:1","style":"plain"}]}',0,1,'sent','a2pbjw9rxew2k3rn','[{"message":"2","digest":"3e1f3b524d04a5bf"}]',0,NULL,NULL,1.79822008439410519604e+09,1.79822008439410519604e+09);
INSERT INTO "outbox" VALUES(3,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:vp49j5jtrguhdj5a:2','shop','telegram:user:5000000003','{"kind":"reply","markdown":"`refund` needs approval from shop. I will answer here after that.","links":null,"unfinished":false,"activity":null,"asked":{"message":"4","user":"5000000003"}}',0,1,'sent','gxe7bmmuh8j9g8a0','[{"message":"5","digest":"31c4c7ba79bb5897"}]',0,NULL,1.79822008439410519604e+09,1.79822008439410519604e+09,1.79822008439410519604e+09);
CREATE TABLE passages (
	id VARCHAR NOT NULL, 
	collection VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	shelf VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	file VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE pauses (
	seed VARCHAR NOT NULL, 
	paused_by VARCHAR NOT NULL, 
	paused_at FLOAT NOT NULL, 
	PRIMARY KEY (seed)
);
CREATE TABLE posted_messages (
	account VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	turn VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (account, chat, message)
);
CREATE TABLE processes (
	id VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	serves BOOLEAN NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE rapports (
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	trend TEXT NOT NULL, 
	skill VARCHAR, 
	complexity VARCHAR, 
	updated_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, person)
);
CREATE TABLE recent_messages (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	sent_at FLOAT NOT NULL, 
	refused BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE reservations (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	usd FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE rule_uses (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	rule VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE schedules (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	person VARCHAR, 
	conversation VARCHAR, 
	"plan" TEXT NOT NULL, 
	due_at FLOAT, 
	wake_at FLOAT, 
	paused BOOLEAN NOT NULL, 
	failures INTEGER NOT NULL, 
	turn VARCHAR, 
	last_at FLOAT, 
	last_ending VARCHAR, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name)
);
CREATE TABLE summaries (
	conversation VARCHAR NOT NULL, 
	through INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	speakers TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	since FLOAT NOT NULL, 
	PRIMARY KEY (conversation)
);
CREATE TABLE turns (
	id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	owner VARCHAR, 
	epoch INTEGER NOT NULL, 
	interruptions INTEGER NOT NULL, 
	stopping BOOLEAN NOT NULL, 
	waits_on VARCHAR, 
	created_at FLOAT NOT NULL, 
	origin TEXT NOT NULL, 
	turn TEXT NOT NULL, context TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "turns" VALUES('qtb9pk5f2s8ajn7e','shop telegram:-1002000000001',1,'telegram:user:5000000003','ended',NULL,1,0,0,NULL,1.79822008439410519604e+09,'{"asked":{"message":"2","user":"5000000003"},"link":"https://t.me/c/2000000001/2","untrusted":false,"public":false,"member":false,"quoted":null,"attachments":[],"thread_since":null,"skill_command":null,"run":null}','{"version":1,"id":"qtb9pk5f2s8ajn7e","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"my cat is called Pickle tag0x","items":[{"message":{"role":"user","content":"[ana] my cat is called Pickle tag0x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false,"speakers":[]},{"message":{"content":"done tag0x","role":"assistant"},"author":null,"untrusted":false,"speakers":[]}],"speakers":[],"suspicious":false,"intent_chain":[],"parked":null}','[["history",0,0,0,false,0.0],["tools",0,0,1,false,0.00004],["discovery",0,0,0,false,0.00001],["instructions",22,0,0,false,0.00003],["situation",118,0,0,false,0.00035]]');
INSERT INTO "turns" VALUES('vp49j5jtrguhdj5a','shop telegram:-1002000000001',2,'telegram:user:5000000003','waiting',NULL,1,0,0,'shjf0h5vd0',1.79822008439410519604e+09,'{"asked":{"message":"4","user":"5000000003"},"link":"https://t.me/c/2000000001/4","untrusted":false,"public":false,"member":false,"quoted":null,"attachments":[],"thread_since":null,"skill_command":null,"run":null}','{"version":1,"id":"vp49j5jtrguhdj5a","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"please tag1x","items":[{"message":{"role":"user","content":"[ana] please tag1x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false,"speakers":[]},{"message":{"role":"assistant","tool_calls":[{"function":{"name":"refund","arguments":"{\"order\": 17, \"amount\": 20}"},"id":"call_000000000000000000000002","type":"function"}]},"author":null,"untrusted":false,"speakers":[]}],"speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"suspicious":false,"intent_chain":[{"stepId":"c59a924f-7788-4afa-b1cf-621a6b91f384","timestamp":"2026-12-25T17:34:44.394Z","action":"USER_INPUT","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"2413265e-94db-419a-a7e6-9f49c03a97df","timestamp":"2026-12-25T17:34:44.394Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"patterns","securityFlags":[]}],"parked":{"approval":"shjf0h5vd0","progress":null}}','[["history",0,2,0,false,0.0],["tools",0,0,1,false,0.00003],["discovery",0,0,0,false,0.00001],["instructions",22,0,0,false,0.00003],["situation",118,0,0,false,0.00006]]');
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	day VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	calls INTEGER NOT NULL, 
	failed_calls INTEGER NOT NULL, 
	unpriced_calls INTEGER NOT NULL, 
	prompt_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	completion_tokens BIGINT NOT NULL, 
	cost_usd FLOAT NOT NULL, 
	turn VARCHAR NOT NULL, 
	finish_reason VARCHAR NOT NULL, 
	started_at FLOAT NOT NULL, 
	seconds FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "usage" VALUES(1,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',1,0,1,45,0,3,0.0,'qtb9pk5f2s8ajn7e','stop',1.79822008439410519604e+09,0.0);
INSERT INTO "usage" VALUES(2,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',1,0,1,52,0,7,0.0,'vp49j5jtrguhdj5a','tool_calls',1.79822008439410519604e+09,0.0);
CREATE TABLE usage_days (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	day VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	calls INTEGER NOT NULL, 
	failed_calls INTEGER NOT NULL, 
	unpriced_calls INTEGER NOT NULL, 
	prompt_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	completion_tokens BIGINT NOT NULL, 
	cost_usd FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "usage_days" VALUES(1,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',2,0,2,97,0,10,0.0);
CREATE TABLE watches (
	seed VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	pace VARCHAR NOT NULL, 
	due_at FLOAT NOT NULL, 
	owner VARCHAR, 
	epoch INTEGER NOT NULL, 
	seen TEXT, 
	etag VARCHAR, 
	modified VARCHAR, 
	digest VARCHAR, 
	polled_at FLOAT, 
	failures INTEGER NOT NULL, 
	error VARCHAR, 
	PRIMARY KEY (seed, "key")
);
CREATE INDEX approvals_by_kind ON approvals (kind, created_at);
CREATE INDEX approvals_by_status ON approvals (status, conversation);
CREATE INDEX approvals_in_order ON approvals (status, created_at, id);
CREATE INDEX ix_approvals_due_at ON approvals (due_at);
CREATE INDEX ix_approvals_subject ON approvals (subject);
CREATE INDEX ix_audit_action ON audit (action);
CREATE INDEX ix_audit_texts_person ON audit_texts (person);
CREATE INDEX ix_calls_approval ON calls (approval);
CREATE INDEX ix_calls_turn ON calls (turn);
CREATE INDEX console_messages_by_chat ON console_messages (chat, id);
CREATE INDEX ix_console_messages_version ON console_messages (version);
CREATE INDEX conversations_by_account ON conversations (account, last_sent_at);
CREATE INDEX grants_by_tool ON grants (conversation, tool);
CREATE INDEX ix_outbox_topic ON outbox (topic);
CREATE INDEX outbox_by_status ON outbox (status, account, chat, draft, id);
CREATE INDEX rule_uses_by_person ON rule_uses (seed, rule, person, at);
CREATE INDEX ix_turns_waits_on ON turns (waits_on);
CREATE INDEX turns_by_status ON turns (status, conversation, position);
CREATE INDEX turns_in_order ON turns (conversation, position);
CREATE INDEX ix_usage_turn ON usage (turn);
CREATE INDEX ix_usage_started_at ON usage (started_at);
CREATE INDEX usage_days_by_spender ON usage_days (day, person, seed);
CREATE INDEX ix_recent_messages_sent_at ON recent_messages (sent_at);
CREATE INDEX ix_adaptations_conversation ON adaptations (conversation);
CREATE INDEX memories_in_order ON memories (collection, position);
CREATE INDEX ix_memories_person ON memories (person);
CREATE INDEX ix_memories_created_at ON memories (created_at);
CREATE INDEX passages_in_order ON passages (collection, position);
CREATE INDEX passages_by_file ON passages (collection, file);
CREATE INDEX ix_schedules_conversation ON schedules (conversation);
CREATE INDEX ix_schedules_person ON schedules (person);
CREATE INDEX ix_schedules_wake_at ON schedules (wake_at);
CREATE INDEX hook_deliveries_in_order ON hook_deliveries (seed, name, at);
CREATE INDEX forged_tools_by_place ON forged_tools (seed, conversation);
CREATE INDEX ix_forged_tools_share ON forged_tools (share);
CREATE INDEX ix_watches_due_at ON watches (due_at);
CREATE INDEX observations_in_order ON observations (seed, at);
CREATE INDEX observations_ended ON observations (outcome, ended_at);
CREATE INDEX ix_observations_person ON observations (person);
CREATE INDEX ix_observations_turn ON observations (turn);
CREATE INDEX ix_audit_about ON audit (about);
CREATE INDEX turns_by_time ON turns (created_at, id);
COMMIT;
