# A team's notes, and questions that each of them answers. The set is model-labelled: a language model wrote all of it,
# before any search was run on it. A `literal` question shares its note's main words, a `paraphrase` avoids them, and a
# `name` question turns on a name or a code. Notes without a question are near misses for the others.
- note: The spare office key is kept in the blue tin behind reception.
  literal: Where is the spare office key?
  paraphrase: I'm locked out, how do I get into the building?
- note: The key to the stationery cupboard hangs beside the printer.
- note: API keys are rotated on the first Monday of each quarter.
  literal: When are API keys rotated?
  paraphrase: How often do we change our access credentials?
- note: Ana is allergic to peanuts and carries an adrenaline pen.
  literal: What is Ana allergic to?
  paraphrase: Any foods we must avoid at the team lunch for medical reasons?
- note: Ravi is vegetarian but eats eggs.
  paraphrase: Which colleague does not want meat?
- note: Rosa prefers oat milk in her coffee.
- note: Team lunch is every second Thursday at the Lebanese place.
  literal: When is team lunch?
- note: Ana leaves the company in May to join a hospital in Tromso.
  paraphrase: Is anybody resigning soon?
  name: Who is going to Tromso?
- note: Ben is on parental leave from June until October.
  literal: When is Ben's parental leave?
  paraphrase: Who will be away looking after a new baby?
- note: Holiday requests need two weeks' notice and go through Miriam.
  paraphrase: How do I book time off?
- note: Sick days are reported in the absence channel before nine.
  paraphrase: I have the flu, whom do I tell?
- note: Invoice INV-20417 from Oddfellow Mills is disputed because the weight was wrong.
  name: What happened with INV-20417?
- note: Invoice INV-20471 from Harbour Dairy was paid twice.
  name: What is the problem with INV-20471?
  paraphrase: Did we ever send a supplier a duplicate payment?
- note: Invoice INV-20147 is waiting for a purchase order number.
  name: Status of INV-20147
- note: Invoices are due thirty days after delivery.
  literal: When are invoices due?
- note: Refunds above fifty euros need approval from finance.
  literal: Which refunds need approval?
  paraphrase: Can I give a customer 80 back without asking anyone?
- note: Refunds go back to the original card within five working days.
  paraphrase: How long until the buyer sees their money again?
- note: Expenses under twenty euros need no receipt.
  literal: Do I need a receipt for small expenses?
- note: Travel by train is booked in second class unless the trip is over six hours.
  paraphrase: May I take a first-class rail ticket?
- note: The hotel budget in London is 180 pounds a night.
  paraphrase: How much can I spend on accommodation in the UK capital?
- note: The hotel budget in Lisbon is 110 euros a night.
  name: What can I spend in Lisbon?
- note: Error E4012 means that the payment provider timed out.
  name: What does E4012 mean?
- note: Error E4021 means that the card has expired.
  name: A customer sees E4021
- note: Error E4102 means that the billing address does not match.
  name: E4102
- note: The staging database is restored from production every Sunday night.
  literal: When is the staging database restored?
  paraphrase: Why did my test data vanish over the weekend?
- note: Production backups are kept for thirty-five days in Frankfurt.
  literal: How long are backups kept?
- note: Nobody deploys after three on a Friday.
  paraphrase: Is it fine to ship a release just before the weekend?
- note: A deploy is rolled back with the command shipit undo.
  literal: How do I roll back a deploy?
  name: What does shipit do?
- note: The flag enable_new_checkout is on for ten percent of visitors.
  name: Who gets enable_new_checkout?
- note: The flag enable_fast_search is off until the index is rebuilt.
  name: Is enableFastSearch on?
- note: The host db-eu-3 has a failing disk and is to be replaced.
  name: What is wrong with db-eu-3?
  paraphrase: Do any of our servers have broken hardware?
- note: The host db-eu-1 is the primary database.
- note: The host web-us-3 serves the marketing site.
  name: What runs on web-us-3?
- note: On-call shifts change on Tuesday at noon.
  literal: When do on-call shifts change?
- note: An outage of more than ten minutes is announced on the status page.
  paraphrase: When do we tell the public that the site is down?
- note: Post-mortems are written within three days and blame nobody.
  paraphrase: What is the deadline for an incident review?
- note: The guest wifi network is called Larkspur-Visitors.
  literal: What is the guest wifi called?
  paraphrase: How can a client get online in our office?
- note: The VPN is needed for the admin panel but not for email.
  literal: Do I need the VPN for email?
- note: Laptops are replaced every three years.
  paraphrase: When do I get a new computer?
- note: Lost phones are reported to Kofi so that he can wipe them.
  paraphrase: Somebody stole my mobile, what now?
  name: What does Kofi handle?
- note: The printer on the second floor jams with thick paper.
  literal: Why does the printer jam?
- note: Visitors park in the yard off Quillfeather Lane.
  paraphrase: Where can a guest leave their car?
  name: What is on Quillfeather Lane?
- note: Bicycles go in the basement rack and not in the corridor.
  paraphrase: Where do I put my bike?
- note: The delivery van is named Gertrude and is serviced in March.
  name: When is Gertrude serviced?
- note: The oven engineer is Bartholomew from Heatwright.
  name: Who is Bartholomew?
  paraphrase: Who repairs our baking equipment?
- note: The fridge is cleared out every Friday evening.
  paraphrase: Why was my leftover food thrown away?
- note: The fire assembly point is the bandstand in the park.
  paraphrase: Where do we gather if the building is evacuated?
- note: The first-aid kit is under the kitchen sink.
  paraphrase: I cut my finger, where are the plasters?
- note: Dogs are welcome in the office except on Wednesdays.
  paraphrase: Can I bring my puppy to work?
- note: Northwind renews its contract in September and wants a discount.
  name: When does Northwind renew?
- note: Southgate cancelled its contract because support was slow.
  name: Why did we lose Southgate?
  paraphrase: Has any client left over poor service?
- note: Westbrook pays yearly and insists on paper invoices.
  name: How is Westbrook billed?
- note: Eastfield's contact is Dr Okonkwo who prefers phone calls.
  name: How should I reach Okonkwo?
- note: Students get forty percent off with a university address.
  paraphrase: Is there a discount for people in college?
- note: Charities get the team plan free of charge.
  paraphrase: What do non-profits pay?
- note: The free trial lasts fourteen days and needs no card.
  literal: How long is the free trial?
- note: Prices rise by six percent on the first of January.
  paraphrase: Will the product get more expensive next year?
- note: We do not ship batteries to Norway or Switzerland.
  literal: Can we ship batteries to Norway?
- note: Parcels over twenty kilos go by pallet.
  paraphrase: How are very heavy orders sent?
- note: A damaged kettle can be returned within ninety-one days.
  literal: What is the return window for a damaged kettle?
- note: Opened tea cannot be returned.
- note: SKU KT-880 is discontinued and replaced by KT-890.
  name: Can I still order the KT-880?
- note: SKU KT-808 is out of stock until April.
  name: When is the KT-808 back?
- note: Ticket 5531 is about the blank export in Safari.
  name: What is ticket 5531?
- note: Ticket 5513 asks for a dark theme.
  name: Remind me of 5513
  paraphrase: Has anyone requested night mode?
- note: Ticket 5135 was closed as a duplicate.
- note: The newsletter goes out on the last Wednesday of the month.
  literal: When does the newsletter go out?
- note: Journalists are referred to Miriam and get no comment from anyone else.
  paraphrase: A reporter called me, what should I say?
- note: The brand colour is moss green and the typeface is Inter.
  paraphrase: Which font do we use?
- note: Stand-up is at half past nine and lasts ten minutes.
  paraphrase: What time is the daily morning meeting?
- note: No meetings are booked on Wednesday afternoons.
  literal: Can I book a meeting on Wednesday afternoon?
- note: The board meets in February and in August.
  literal: When does the board meet?
- note: Salaries are paid on the twenty-fifth.
  paraphrase: When is payday?
- note: Everyone has 1000 euros a year for courses and conferences.
  paraphrase: Is there a training budget?
- note: A referral that leads to a hire earns 2000 euros.
  paraphrase: Do I get a bonus if my friend joins us?
- note: New starters get a buddy for their first month.
  paraphrase: Who helps during onboarding?
- note: Rosa speaks Portuguese and Spanish.
  paraphrase: Who could translate for a customer from Brazil?
- note: Ben likes short answers without emoji.
  literal: How does Ben like his answers?
- note: Ravi works from Bangalore and is offline after two Berlin time.
  name: When can I reach Ravi?
- note: Customer data is deleted ninety days after an account closes.
  paraphrase: How long do we retain information about former users?
